#include <algorithm>

#include "compose/diagonal.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

// The order that puts two axes last.
Axes with_axes_last(int rank, std::int64_t first, std::int64_t second) {
  const Axes last{resolve_axis(first, rank), resolve_axis(second, rank)};
  require(last[0] != last[1], "a diagonal needs two different axes");
  return order_with_last(last, rank);
}

Wire undo_transpose(Wire x, const Axes& order) {
  Axes inverse(order.size());
  for (std::int64_t axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return transpose(x, inverse);
}

Wire diagonal(OpReader& op) {
  const Wire x = op.input("Input");
  Axes order = with_axes_last(x.rank(), op.integer("axis1 dim1", 0), op.integer("axis2 dim2", 1));
  // Paddle 2's trace takes the earlier of the two axes for the rows.
  if (op.type() == "trace" && !op.is_from_json()) std::sort(order.end() - 2, order.end());
  return diagonal_of(transpose(x, order), op.integer("offset", 0));
}

Wire diag(OpReader& op) {
  const Wire x = op.input("X Diagonal");
  const std::int64_t offset = op.integer("offset", 0);
  const double padding = op.number("padding_value", 0);
  return x.rank() == 2 ? diagonal_of(x, offset)
                       : diagonal_matrices(flatten(x), offset, x.scalar(padding));
}

Wire diag_embed(OpReader& op) {
  const Wire x = op.input("Input");
  const Axes order = with_axes_last(x.rank() + 1, op.integer("dim1", -2), op.integer("dim2", -1));
  return undo_transpose(diagonal_matrices(x, op.integer("offset", 0), x.scalar(0)), order);
}

Wire fill_diagonal_tensor(OpReader& op) {
  const Wire x = op.input();
  const Axes order = with_axes_last(x.rank(), op.integer("dim1", 0), op.integer("dim2", 1));
  const Wire matrices = transpose(x, order);
  const std::int64_t offset = op.integer("offset", 0);
  const Wire values = reshape(op.input("Y"), {shape_of(diagonal_of(matrices, offset))});
  const Wire flat =
      put_slices(flatten_from(matrices, -2), -1, diagonal_positions(matrices, offset), values);
  return undo_transpose(reshape(flat, {shape_of(matrices)}), order);
}

Wire in_triangle(OpReader& op, Wire rows, Wire columns) {
  const Wire numbers = diagonal_offsets(rows, columns);
  const Wire edge = op.scalar("diagonal offset", DType::int64, 0);
  return op.flag("lower", op.type().starts_with("tril")) ? numbers <= edge : numbers >= edge;
}

Wire triangle(OpReader& op) {
  const Wire x = op.input();
  return only_where(in_triangle(op, size_of(x, -2), size_of(x, -1)), x);
}

Wire triangle_indices(OpReader& op) {
  const Wire marks = in_triangle(op, op.scalar("rows row", DType::int64, 0),
                                 op.scalar("cols col", DType::int64, 0));
  return cast(transpose(nonzero(marks), {1, 0}), op.dtype("dtype").value_or(DType::int64));
}

Wire eye_op(OpReader& op) {
  const Wire rows = op.scalar("num_rows", DType::int64, 0);
  const Wire columns = op.scalar("num_columns", DType::int64, -1);
  return eye(rows, select(columns < 0, rows, columns), op.dtype("dtype").value_or(DType::float32));
}

}  // namespace

OpFamily diagonal_ops() {
  return {
      {"diagonal", diagonal, "Input"},
      {"trace", [](OpReader& op) { return sum(diagonal(op), {-1}); }, "Input"},
      {"diag diag_v2", diag},
      {"diag_embed", diag_embed, "Input"},
      {"fill_diagonal_tensor", fill_diagonal_tensor, "X Y"},
      {"tril_triu tril triu", triangle},
      {"tril_indices triu_indices", triangle_indices, ""},
      {"eye", eye_op, "num_rows num_columns"},
  };
}

}  // namespace netlift::paddle
