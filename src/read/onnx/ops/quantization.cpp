#include "compose/gather.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

// Shapes a scale or a zero point to broadcast against x. It may be per-tensor, per-axis or
// per-block.
Wire broadcast_parameter(NodeContext& node, Wire values, Wire x) {
  const std::int64_t axis = node.integer("axis", 1);
  const std::int64_t block = node.integer("block_size", 0);
  if (block > 0) return take(values, arange(size_of(x, axis)) / node.index(block), axis);
  return known_size(values.shape().size()) == 1 ? as_scalar(values) : along(values, axis, x.rank());
}

// Rounds `steps`, which is x / scale, and adds the zero point. The final cast saturates, as ONNX
// requires.
Wire quantized(Wire steps, Wire zero_point, DType dtype) {
  require(is_integer(dtype), "quantising to ", dtype, " is not supported");
  const Wire whole = cast(round(steps), DType::float32);
  return cast(zero_point ? whole + cast(zero_point, DType::float32) : whole, dtype);
}

Wire read_quantize(NodeContext& node) {
  const Wire x = node[0];
  const Wire zero_point = node.optional(2);
  const DType dtype = node.dtype("output_dtype", zero_point ? zero_point.dtype() : DType::uint8);
  node.declare_outputs({{dtype, x.shape()}});
  // This applies only to 8-bit floats, which are refused.
  node.ignore("saturate");
  const DType precision =
      node.dtype("precision", is_float(node[1].dtype()) ? node[1].dtype() : DType::float32);
  const Wire steps = cast(x, precision) / cast(broadcast_parameter(node, node[1], x), precision);
  return quantized(steps, zero_point ? broadcast_parameter(node, zero_point, x) : Wire(), dtype);
}

Wire read_dequantize(NodeContext& node) {
  const Wire x = node[0];
  const DType dtype = node.dtype("output_dtype", node[1].dtype());
  node.declare_outputs({{dtype, x.shape()}});
  Wire steps = cast(x, DType::float32);
  if (node.optional(2)) steps = steps - cast(broadcast_parameter(node, node[2], x), DType::float32);
  return cast(steps * cast(broadcast_parameter(node, node[1], x), DType::float32), dtype);
}

Operands read_dynamic_quantize(NodeContext& node) {
  const Wire x = node[0];
  node.declare_outputs({{DType::uint8, x.shape()}, {DType::float32}, {DType::uint8}});
  const Wire low = minimum(reduce_all(Reduction::min, x), 0);
  const Wire high = maximum(reduce_all(Reduction::max, x), 0);
  const Wire scale = select(equal(low, high), x.scalar(1), (high - low) / 255);
  const Wire zero_point = quantized(-low / scale, {}, DType::uint8);
  return {quantized(x / scale, zero_point, DType::uint8), scale, zero_point};
}

// Shapes a per-tensor or per-channel parameter to broadcast along the axis that has `axes_after`
// axes after it.
Wire per_slice(Wire values, int axes_after) {
  if (values.rank() != 1) return values;
  return known_size(values.shape()[0]) == 1 ? as_scalar(values)
                                            : unsqueeze(values, axis_range(1, 1 + axes_after));
}

// The result is float64, which holds every sum of 8-bit products exactly.
Wire minus_zero_point(Wire x, Wire zero_point, int axes_after) {
  const Wire wide = cast(x, DType::float64);
  return zero_point ? wide - cast(per_slice(zero_point, axes_after), DType::float64) : wide;
}

Wire read_matmul_integer(NodeContext& node) {
  node.declare_outputs({{DType::int32, Shape::unranked()}});
  require(node[0].rank() > 0 && node[1].rank() > 0, "a matrix product cannot take a scalar");
  return int32(matmul(minus_zero_point(node[0], node.optional(2), 1),
                      minus_zero_point(node[1], node.optional(3), 0)));
}

Wire read_conv_integer(NodeContext& node) {
  node.declare_outputs({{DType::int32, Shape::unranked()}});
  const Wire kernel = minus_zero_point(node[1], node.optional(3), node[1].rank() - 1);
  return int32(convolve(node, minus_zero_point(node[0], node.optional(2), 0), kernel, {}));
}

// Quantises the integer sums of QLinearMatMul or QLinearConv. Inputs 1 and 4 are the scales of the
// two factors, and 6 and 7 the result's scale and zero point.
Wire requantized(NodeContext& node, Wire sums, int axes_after_first, int axes_after_second) {
  const auto scale = [&](int input, int axes_after) {
    return cast(per_slice(node[input], axes_after), DType::float32);
  };
  const Wire factor = scale(1, axes_after_first) * scale(4, axes_after_second) / scale(6, 1);
  return quantized(cast(sums, DType::float32) * factor, per_slice(node[7], 1), node[7].dtype());
}

Wire read_quantized_matmul(NodeContext& node) {
  node.declare_outputs({{node[7].dtype(), Shape::unranked()}});
  require(node[0].rank() > 0 && node[3].rank() > 0, "a matrix product cannot take a scalar");
  return requantized(
      node, matmul(minus_zero_point(node[0], node[2], 1), minus_zero_point(node[3], node[5], 0)), 1,
      0);
}

Wire read_quantized_conv(NodeContext& node) {
  node.declare_outputs({{node[7].dtype(), Shape::unranked()}});
  const int rank = node[3].rank();
  const Wire bias = node.optional(8) ? cast(node[8], DType::float64) : Wire();
  const Wire sums = convolve(node, minus_zero_point(node[0], node[2], 0),
                             minus_zero_point(node[3], node[5], rank - 1), bias);
  return requantized(node, sums, 0, rank - 2);
}

}  // namespace

Family quantization_ops() {
  return {
      {"ConvInteger", read_conv_integer},
      {"DequantizeLinear", read_dequantize},
      {"DynamicQuantizeLinear", read_dynamic_quantize},
      {"MatMulInteger", read_matmul_integer},
      {"QLinearConv", read_quantized_conv},
      {"QLinearMatMul", read_quantized_matmul},
      {"QuantizeLinear", read_quantize},
  };
}

}  // namespace netlift::onnx
