#include "ops/normalize.h"
#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/layout.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire standardized(Wire x, Wire mean, Wire variance, double epsilon, Wire scale, Wire offset) {
  Wire factor = unary(UnaryFunction::rsqrt, variance + epsilon);
  if (scale) factor = factor * scale;
  return x * factor + (offset - mean * factor);
}

// Keras's layer normalisation passes ones and zeros of a size that is free.
bool is_filled_with(Wire x, double value) {
  return made_by<ops::Expand>(x) != nullptr && source_of(x, 0).fact().scalar() == value;
}

// In training mode the statistics are the batch's own, and the further outputs their averages.
Items with_batch_statistics(Call& call, const Layout& layout, Wire x, double epsilon,
                            double share) {
  const int first = layout.first_spatial_axis();
  Axes axes = axis_range(first, first + layout.rank() - 2);
  axes.insert(axes.begin(), 0);
  const auto per_channel = [&](Wire values) {
    return with_trailing_axes(values, first == 1 ? 0 : layout.rank() - 2);
  };
  Wire y = emit(ops::Normalize{axes, epsilon}, {x});
  if (!is_filled_with(call[1], 1)) y = y * per_channel(call[1]);
  if (!is_filled_with(call[2], 0)) y = y + per_channel(call[2]);
  call.ignore_operands(3, 5);  // The moving averages, which only the further outputs update.
  if (call.last_wanted() == 0) return {y};

  const Wire mean = reduce(Reduction::mean, x, axes);
  const Wire squares = unary(UnaryFunction::square, x - per_channel(mean));
  const Wire count =
      cast(reduce(Reduction::product, take(shape_of(x), x.integers(axes)), {0}), x.dtype());
  const Wire variance = reduce(Reduction::sum, squares, axes) / maximum(count - 1, x.scalar(1));
  if (share == 1) return {y, mean, variance};
  return {y, call[3] * (1 - share) + mean * share, call[4] * (1 - share) + variance * share};
}

Items batch_norm(Call& call) {
  const Attribute* format = call.node.attribute("data_format");
  const bool is_volume =
      format != nullptr && format->texts.size() == 1 && format->texts[0].size() == 5;
  const Layout layout(call, is_volume ? 5 : 4);
  const double epsilon = call.real("epsilon", 1e-4);
  const double share = call.real("exponential_avg_factor", 1);
  // Half-precision data comes with float32 statistics.
  const Wire x = cast(with_rank(call[0], layout.rank()), call[1].dtype());
  Items outputs = call.flag("is_training", true)
                      ? with_batch_statistics(call, layout, x, epsilon, share)
                      : Items{layout.leave(standardized(layout.enter(x), call[3], call[4], epsilon,
                                                        call[1], call[2])),
                              call[3], call[4]};
  outputs[0] = cast(outputs[0].wire, call[0].dtype());
  return outputs;
}

Wire global_batch_norm(Call& call) {
  const Wire scale = call.flag("scale_after_normalization") ? call[4] : Wire();
  if (!scale) call.ignore_operands(4, 5);
  return standardized(call[0], call[1], call[2], call.real("variance_epsilon"), scale, call[3]);
}

Wire local_response(Call& call) {
  constexpr std::int64_t largest_radius = 4096;
  const std::int64_t radius = call.integer("depth_radius", 5);
  require(radius >= 0 && radius <= largest_radius, "depth_radius is ", radius,
          " but must lie between 0 and ", largest_radius);
  const Wire x = with_rank(call[0], 4);
  const Wire squares = pad(unary(UnaryFunction::square, x), {0, 0, 0, radius}, {0, 0, 0, radius});
  Wire sum = slice(squares, 3, 2 * radius);
  for (std::int64_t begin = 0; begin < 2 * radius; ++begin) {
    sum = sum + slice(squares, 3, begin, begin - 2 * radius);
  }
  const Wire base = sum * call.real("alpha", 1) + call.real("bias", 1);
  return x * binary(BinaryFunction::power, base, x.scalar(-call.real("beta", 0.5)));
}

}  // namespace

Table normalization_ops() {
  return {
      {"BatchNormWithGlobalNormalization", global_batch_norm},
      {"FusedBatchNorm", batch_norm},
      {"FusedBatchNormV2", batch_norm},
      {"FusedBatchNormV3", batch_norm},
      {"LRN", local_response},
  };
}

}  // namespace netlift::tensorflow
