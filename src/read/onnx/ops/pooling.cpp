#include "compose/patches.h"
#include "ops/conv.h"
#include "ops/pool.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

ops::Pool read_pool(NodeContext& node, ops::Pool::Kind kind) {
  const Axes size = node.integers("kernel_shape");
  require(!size.empty(), "the attribute \"kernel_shape\" is missing");
  ops::Pool op{kind, size, read_window(node, size.size())};
  op.window.rounds_up = node.flag("ceil_mode") && op.window.padding == ops::Padding::given;
  return op;
}

int rank_for(const ops::Pool& op) { return static_cast<int>(op.size.size()) + 2; }

Wire pooled(const ops::Pool& op, Wire x) {
  return channels_first(emit(op, {channels_last(x, rank_for(op))}), rank_for(op));
}

Wire read_average_pool(NodeContext& node) {
  ops::Pool op = read_pool(node, ops::Pool::Kind::average);
  op.counts_padding = node.flag("count_include_pad");
  return pooled(op, node[0]);
}

// Converts a row-major index over x's spatial axes to a column-major one, for `storage_order` = 1.
Wire column_major(Wire pixel, Wire x) {
  Wire number = pixel.scalar(0);
  for (int axis = x.rank() - 1; axis >= 2; --axis) {
    const Wire length = length_of(x, axis);
    number = number * length + binary(BinaryFunction::remainder, pixel, length);
    pixel = pixel / length;
  }
  return number;
}

// MaxPool's second output: the index in the flattened x of each window's first maximum.
Wire indices_of_maxima(const ops::Pool& op, Wire x, Wire maxima, bool is_column_major) {
  const int rank = rank_for(op);
  const Wire pixels = channels_first(
      max_pool_indices(op, channels_last(x, rank), channels_last(maxima, rank)), rank);
  const Wire area = reduce(Reduction::product, sizes_of(x, 2, rank), {0});
  const Wire planes = reshape(arange(size_of(x, 0) * size_of(x, 1)), {sizes_of(x, 0, 2)});
  return unsqueeze(planes * area, axis_range(2, rank)) +
         (is_column_major ? column_major(pixels, x) : pixels);
}

Operands read_max_pool(NodeContext& node) {
  const Wire x = node[0];
  const ops::Pool op = read_pool(node, ops::Pool::Kind::max);
  node.declare_outputs(
      {{x.dtype(), Shape::unknown(rank_for(op))}, {DType::int64, Shape::unknown(rank_for(op))}});
  const bool is_column_major = node.flag("storage_order");
  const Wire maxima = pooled(op, x);
  if (!node.wants(1)) return {maxima};
  return {maxima, indices_of_maxima(op, x, maxima, is_column_major)};
}

// The sum over each window is a depthwise convolution with ones.
Wire read_lp_pool(NodeContext& node) {
  const ops::Pool op = read_pool(node, ops::Pool::Kind::average);
  const auto p = static_cast<double>(node.integer("p", 2));
  const Wire x = channels_last(node[0], rank_for(op));
  const std::int64_t channels = known_size(x.shape()[-1]);
  const Wire ones = expand(x.scalar(1), {x.integers(op.size), 1, channels});
  const Wire powers = power(abs(x), x.scalar(p));
  const Wire sums = emit(ops::Conv{op.window, channels}, {powers, ones});
  return channels_first(power(sums, x.scalar(1 / p)), rank_for(op));
}

}  // namespace

Family pooling_ops() {
  return {
      {"AveragePool", read_average_pool, in_float32},
      {"LpPool", read_lp_pool, in_float32},
      {"MaxPool", read_max_pool, in_float32},
  };
}

}  // namespace netlift::onnx
