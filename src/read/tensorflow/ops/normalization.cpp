#include "compose/normalization.h"
#include "ops/normalize.h"
#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/layout.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// Keras's LayerNormalization uses FusedBatchNorm with a scale of ones and an offset of zeros. Their
// size is free, so they are not constants and would not be simplified away.
bool is_filled_with(Wire x, double value) {
  return producer_op<ops::Expand>(x) != nullptr && producer_input(x, 0).fact().scalar() == value;
}

// In training mode the batch's own statistics are used, and the further outputs are the updated
// moving averages.
EdgeValues with_batch_statistics(NodeContext& node, const DataFormat& layout, Wire x,
                                 double epsilon, double average_factor) {
  Axes axes = layout.spatial_axes();
  axes.insert(axes.begin(), 0);
  const auto per_channel = [&](Wire values) {
    return with_trailing_axes(values, layout.is_channels_last ? 0 : layout.rank - 2);
  };
  Wire y = emit(ops::Normalize{axes, epsilon}, {x});
  if (!is_filled_with(node[1], 1)) y = y * per_channel(node[1]);
  if (!is_filled_with(node[2], 0)) y = y + per_channel(node[2]);
  // These are the moving averages, which only the further outputs need.
  node.ignore_operands(3, 5);
  if (node.last_wanted() == 0) return {y};

  const Wire mean = reduce(Reduction::mean, x, axes);
  const Wire squares = square(x - per_channel(mean));
  const Wire count = cast(
      reduce(Reduction::product, take_nonnegative(shape_of(x), x.integers(axes)), {0}), x.dtype());
  const Wire variance = sum(squares, axes) / maximum(count - 1, 1);
  if (average_factor == 1) return {y, mean, variance};
  return {y, node[3] * (1 - average_factor) + mean * average_factor,
          node[4] * (1 - average_factor) + variance * average_factor};
}

EdgeValues read_fused_batch_norm(NodeContext& node) {
  const Attribute* format = node.def.attribute("data_format");
  const bool is_volume =
      format != nullptr && format->texts.size() == 1 && format->texts[0].size() == 5;
  const DataFormat layout(node, is_volume ? 5 : 4);
  const double epsilon = node.number("epsilon", 1e-4);
  const double average_factor = node.number("exponential_avg_factor", 1);
  // Half-precision data comes with float32 statistics.
  const Wire x = cast(with_rank(node[0], layout.rank), node[1].dtype());
  EdgeValues outputs =
      node.flag("is_training", true)
          ? with_batch_statistics(node, layout, x, epsilon, average_factor)
          : EdgeValues{layout.from_last(batch_norm(layout.to_last(x),
                                                   {node[1], node[2], node[3], node[4], epsilon})),
                       node[3], node[4]};
  outputs[0] = cast(outputs[0].wire, node[0].dtype());
  return outputs;
}

Wire read_global_batch_norm(NodeContext& node) {
  const Wire scale = node.flag("scale_after_normalization") ? node[4] : Wire();
  if (!scale) node.ignore_operands(4, 5);
  return batch_norm(node[0], {scale, node[3], node[1], node[2], node.number("variance_epsilon")});
}

Wire read_lrn(NodeContext& node) {
  constexpr std::int64_t largest_radius = 4096;
  const std::int64_t radius = node.integer("depth_radius", 5);
  require(radius >= 0 && radius <= largest_radius, "depth_radius is ", radius,
          " but must lie between 0 and ", largest_radius);
  const Wire x = with_rank(node[0], 4);
  const std::int64_t size = 2 * radius + 1;
  const double scale = node.number("alpha", 1) * static_cast<double>(size);
  const Wire base = neighbour_mean(square(x), size) * scale + node.number("bias", 1);
  return x * power(base, -node.number("beta", 0.5));
}

}  // namespace

Family normalization_ops() {
  return {
      {"BatchNormWithGlobalNormalization", read_global_batch_norm},
      {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", read_fused_batch_norm},
      {"LRN", read_lrn},
  };
}

}  // namespace netlift::tensorflow
