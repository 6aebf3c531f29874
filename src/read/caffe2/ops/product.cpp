#include "compose/deferred.h"
#include "compose/math.h"
#include "compose/shapes.h"
#include "read/caffe2/ops/table.h"

namespace netlift::caffe2 {
namespace {

constexpr double largest_float16 = 65504;

Wire flattened_input(OpReader& op) {
  const Wire x = op.input();
  const std::int64_t axis = op.integer("axis", 1);
  Wire& flat = op.workspace().flattened[{x.value(), axis}];
  if (!flat) flat = flatten_from(x, axis);
  return flat;
}

Dim depth_of(Wire x) { return x.shape().is_ranked() ? x.shape()[-1] : Dim::unknown(); }

// `matrix` is [inputs, outputs].
Wire affine(OpReader& op, Wire x, Wire matrix) {
  const Dim width = matrix.shape()[1];
  const Wire bias = reshape(op.weight(2, {width}), {size_of(matrix, 1)});
  return matmul(x, matrix) + bias;
}

// The weights as [inputs, outputs]. Caffe2 calls that order transposed.
Wire matrix_of(OpReader& op, Wire weights, bool is_transposed) {
  const Wire matrix = as_matrix(weights, op.integer("axis_w", 1));
  return is_transposed ? matrix : transpose(matrix, {1, 0});
}

template <bool is_transposed>
Wire fully_connected(OpReader& op) {
  const Wire x = flattened_input(op);
  if (!op.is_missing_weight(1)) return affine(op, x, matrix_of(op, op.input(1), is_transposed));
  op.ignore("axis_w");
  return affine(op, x, op.weight(1, {depth_of(x), op.assumed_width()}, depth_of(x)));
}

// Clamps to the range of float16 and converts. As in FBGEMM, NaN becomes the lowest value.
Wire saturated_half(Wire x) {
  require(x.dtype() == DType::float32, "expected float32 but found ", x.dtype());
  const Wire lowest = x.scalar(-largest_float16);
  const Wire capped = minimum(x, largest_float16);
  return cast(select(x > lowest, capped, lowest), DType::float16);
}

Wire float_to_half(OpReader& op) {
  return op.flag("clip") ? saturated_half(op.input()) : cast(op.input(), DType::float16);
}

template <bool is_transposed>
Wire pack(OpReader& op) {
  op.ignore("no_packing");
  const Wire matrix = matrix_of(op, saturated_half(op.input()), is_transposed);
  op.workspace().packed.insert(matrix.value());
  return matrix;
}

Wire packed_fully_connected(OpReader& op) {
  op.ignore("axis_w");
  const Wire x = flattened_input(op);
  require(op.is_missing_weight(1) || op.workspace().packed.contains(op.input(1).value()),
          "the weights must come from FbGemmPack");
  const Wire matrix = op.weight(1, {depth_of(x), op.assumed_width()}, depth_of(x), DType::float16);
  return affine(op, x, cast(matrix, DType::float32));
}

Wire matrix_product(OpReader& op) {
  const auto operand = [&](std::size_t index, std::string_view axis, std::string_view flag) {
    const Wire matrix = as_matrix(op.input(index), op.integer(axis, 1));
    return op.flag(flag) ? transpose(matrix, {1, 0}) : matrix;
  };
  return matmul(operand(0, "axis_a", "trans_a"), operand(1, "axis_b", "trans_b"));
}

Wire batched_product(OpReader& op) {
  op.ignore("broadcast");
  const auto transposed = [](Wire x) { return x.rank() < 2 ? x : matrix_transpose(x); };
  const auto operand = [&](std::size_t index, std::string_view flag) {
    return op.flag(flag) ? once_ranked(op.input(index), transposed) : op.input(index);
  };
  const Wire y = matmul(operand(0, "trans_a"), operand(1, "trans_b"));
  return y.shape() == Shape{} ? unsqueeze(y, {0}) : y;
}

}  // namespace

OpFamily product_ops() {
  return {
      {"FC", fully_connected<false>, true},
      {"FCTransposed", fully_connected<true>, true},
      {"FbGemmPack", pack<false>},
      {"FbGemmPackTranspose", pack<true>},
      {"FbFCPacked", packed_fully_connected, true},
      {"FloatToHalf", float_to_half},
      {"HalfToFloat", [](OpReader& op) { return cast(op.input(), DType::float32); }},
      {"MatMul", matrix_product},
      {"BatchMatMul", batched_product},
  };
}

}  // namespace netlift::caffe2
