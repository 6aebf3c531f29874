// Proves that the rows of a batch do not affect each other. The batch is made the only free size. A
// value "holds rows" if one of its axes has k times that size, and every node must then compute the
// i-th group of k along that axis from row i alone.
#include "passes/rows.h"

#include <algorithm>
#include <set>

#include "ops/binary.h"
#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/normalize.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/recurrent.h"
#include "ops/reduce.h"
#include "ops/repeat.h"
#include "ops/require.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "ops/transpose.h"
#include "passes/simplify.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

Dim batch_symbol() { return Dim::symbol("the batch"); }

std::optional<int> row_axis_of(const Shape& shape) {
  std::optional<int> found;
  for (int axis = 0; shape.is_ranked() && axis < shape.rank(); ++axis) {
    if (shape[axis].is_number()) continue;
    if (found || !exact_div(shape[axis], batch_symbol()).is_number()) return std::nullopt;
    found = axis;
  }
  return found;
}

Dim size_before(const Shape& shape, int axis) {
  Dim size = 1;
  while (axis > 0) size = size * shape[--axis];
  return size;
}

// True if the node treats every position along this axis of this input in the same way, and never
// mixes two of them.
bool keeps_axis_apart(const Graph& graph, const Node& node, std::size_t input, int axis) {
  const Op& op = node.op;
  const int rank = graph.shape(node.inputs[input]).rank();
  const auto spares = [&](const std::vector<std::int64_t>& axes) {
    return std::ranges::none_of(axes, [&](auto one) { return resolve_axis(one, rank) == axis; });
  };
  if (op.traits().elementwise || op.as<ops::Transpose>() || op.as<ops::Concat>()) return true;
  if (op.as<ops::MatMul>()) return spares({input == 0 ? -1 : -2});
  if (op.as<ops::Recurrent>()) return axis == 0;
  if (const auto* gather = op.as<ops::Gather>()) return input == 1 || spares({gather->axis});
  if (input > 0) return false;
  if (op.as<ops::Expand>() || op.as<ops::Tile>()) return true;
  if (op.as<ops::Conv>() || op.as<ops::Pool>()) return axis == 0;
  if (const auto* reduce = op.as<ops::Reduce>()) return spares(reduce->axes);
  if (const auto* normalize = op.as<ops::Normalize>()) return spares(normalize->axes);
  if (const auto* slice = op.as<ops::Slice>()) return spares(slice->axes);
  if (const auto* softmax = op.as<ops::Softmax>()) return spares({softmax->axis});
  if (const auto* top = op.as<ops::TopK>()) return spares({top->axis});
  if (!op.as<ops::Pad>()) return false;
  const auto amounts = graph.fact(node.inputs[1]).integers();
  return amounts && (*amounts)[2 * axis] == 0;
}

bool keeps_rows_apart(const Graph& graph, const Node& node) {
  const auto is_fixed = [&](Value value) { return !value || graph.shape(value).is_fixed(); };
  const auto is_traced = [&](Value value) { return graph.fact(value).elements.has_value(); };
  const auto holds_rows = [&](Value value) { return row_axis_of(graph.shape(value)).has_value(); };
  // Arithmetic on sizes is harmless for as long as its results only shape other values.
  if (node.op.as<ops::ShapeOf>()) return true;
  if (std::ranges::all_of(node.inputs, is_fixed) && std::ranges::all_of(node.outputs, is_traced)) {
    return true;
  }
  if (!std::ranges::all_of(node.outputs, holds_rows)) return false;

  const bool reshapes = node.op.traits().reshapes;
  const bool takes_sizes = reshapes || node.op.as<ops::Expand>() || node.op.as<ops::Tile>();
  const Shape& result = graph.shape(node.outputs[0]);
  const int result_axis = row_axis_of(result).value_or(0);
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    const Value value = node.inputs[input];
    if (!value || graph.fact(value).constant || (takes_sizes && input == 1)) continue;
    const Shape& shape = graph.shape(value);
    const std::optional<int> axis = row_axis_of(shape);
    if (!axis) return false;
    const bool is_apart = reshapes ? size_before(shape, *axis) == size_before(result, result_axis)
                                   : shape[*axis] == result[result_axis] &&
                                         keeps_axis_apart(graph, node, input, *axis);
    if (!is_apart) return false;
  }
  return true;
}

// An assertion reduces all rows to one bool, its verdict. That mixes rows but is harmless: it holds
// for a batch exactly if it holds for each part. Returns true if the node computes or checks a
// verdict, and adds a computed one to `verdicts`.
bool handles_verdict(const Graph& graph, const Node& node, std::set<Value>& verdicts) {
  const auto is_verdict = [&](Value value) {
    return verdicts.contains(value) || graph.fact(value).constant;
  };
  const auto holds_rows = [&](Value value) { return row_axis_of(graph.shape(value)).has_value(); };
  const auto can_be_split = [&](Value value) { return is_verdict(value) || holds_rows(value); };
  const auto* reduce = node.op.as<ops::Reduce>();
  const auto* binary = node.op.as<ops::Binary>();
  const bool checks = node.op.as<ops::Require>() != nullptr;
  const bool needs_all = (reduce != nullptr && reduce->kind == ops::Reduce::Kind::min) ||
                         (binary != nullptr && binary->function == BinaryFunction::bit_and);
  if (!(checks || needs_all) || !std::ranges::all_of(node.inputs, can_be_split)) return false;
  const Value result = node.outputs[0];
  if (holds_rows(result)) return checks;
  if (graph.dtype(result) != DType::boolean) return false;
  verdicts.insert(result);
  return true;
}

}  // namespace

bool rows_are_independent(const Graph& graph,
                          std::span<const std::vector<std::int64_t>> row_shapes) {
  std::vector<Shape> shapes;
  for (const std::vector<std::int64_t>& sizes : row_shapes) {
    std::vector<Dim> dims{batch_symbol()};
    dims.insert(dims.end(), sizes.begin(), sizes.end());
    shapes.emplace_back(std::move(dims));
  }
  const Graph batched = specialize(simplify(graph), shapes);
  const auto has_row_for_row = [&](const Port& output) {
    const Shape& shape = batched.shape(output.value);
    return row_axis_of(shape) == 0 && shape[0] == batch_symbol();
  };
  std::set<Value> verdicts;
  return batched.states().empty() && std::ranges::all_of(batched.outputs(), has_row_for_row) &&
         std::ranges::all_of(batched.nodes(), [&](const Node& node) {
           return handles_verdict(batched, node, verdicts) || keeps_rows_apart(batched, node);
         });
}

}  // namespace netlift
