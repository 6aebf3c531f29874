#include "compose/normalization.h"
#include "compose/channels.h"
#include "ops/normalize.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

Wire batch_norm(OpReader& op) {
  const bool is_test = op.flag("is_test", true);
  const bool is_learning = op.flag("trainable_statistics");
  op.ignore("momentum");
  op.variables("MomentumTensor");
  const Wire x = op.input();
  const ChannelLayout layout = op.layout(x.rank());
  const BatchStatistics statistics{op.optional_input("Scale"), op.optional_input("Bias"),
                                   op.input("Mean"), op.input("Variance"),
                                   op.number("epsilon", 1e-5)};
  if (op.flag("use_global_stats") || (is_test && !is_learning))
    return batch_norm(x, statistics, layout.is_channels_last);
  // Otherwise the op uses each batch's own statistics. Paddle's predictor forces is_test on, and
  // its executor does not. The two agree only with trainable_statistics, which overrides is_test.
  require(is_learning, "it was saved in training mode, where it uses each batch's statistics");
  Axes axes = layout.spatial_axes();
  axes.insert(axes.begin(), 0);
  return scale_channels(emit(ops::Normalize{axes, statistics.epsilon}, {x}), statistics.scale,
                        statistics.offset, layout.is_channels_last);
}

Wire scale_channels(OpReader& op, Wire x, bool is_channels_last) {
  return scale_channels(x, op.optional_input("Scale"), op.optional_input("Bias"), is_channels_last);
}

Wire affine_channel(OpReader& op) {
  const Wire x = op.input();
  return scale_channels(op, x, op.layout(x.rank()).is_channels_last);
}

Wire layer_norm(OpReader& op) {
  const Wire x = op.input();
  const int begin = resolve_axis(op.integer("begin_norm_axis", 1), x.rank());
  Wire y = emit(ops::Normalize{axis_range(begin, x.rank()), op.number("epsilon", 1e-5)}, {x});
  const auto shaped = [&](Wire flat) {
    return cast(reshape(flat, {sizes_of(x, begin, x.rank())}), x.dtype());
  };
  if (const Wire scale = op.optional_input("Scale")) y = y * shaped(scale);
  if (const Wire bias = op.optional_input("Bias")) y = y + shaped(bias);
  return y;
}

Wire instance_norm(OpReader& op) {
  op.ignore("momentum");
  const Wire x = op.input();
  require(!op.layout(x.rank()).is_channels_last, "only channels-first input is supported");
  const ops::Normalize normalize{axis_range(2, x.rank()), op.number("epsilon", 1e-5)};
  return scale_channels(op, emit(normalize, {x}), false);
}

Wire group_norm(OpReader& op) {
  const Wire x = op.input();
  const ChannelLayout layout = op.layout(x.rank());
  const Wire y = group_norm(x, layout, op.integer("groups"), op.number("epsilon", 1e-5));
  return scale_channels(op, y, layout.is_channels_last);
}

Wire lrn(OpReader& op) {
  return local_response_norm(op.input(), op.layout(4),
                             {op.integer("n", 5), op.number("k", 2), op.number("alpha", 1e-4),
                              op.number("beta", 0.75)})[0];
}

// Divides a weight by its largest singular value, as power iteration estimates it.
Wire spectral_norm(OpReader& op) {
  constexpr std::int64_t most_rounds = 1000;
  const Wire weights = op.input("Weight");
  const Wire matrix = as_matrix(move_axis(weights, op.integer("dim", 0), 0), 1);
  const double epsilon = op.number("eps", 1e-12);
  const auto unit = [&](Wire x) { return x / (vector_norm(x, 2, {0}, false) + epsilon); };
  const std::int64_t rounds = op.integer("power_iters", 1);
  require(rounds <= most_rounds, "it takes ", rounds, " rounds, and the limit is ", most_rounds);
  Wire u = op.input("U");
  Wire v = op.input("V");
  for (std::int64_t round = 0; round < rounds; ++round) {
    v = unit(matmul(u, matrix));
    u = unit(matmul(matrix, v));
  }
  return weights / matmul(u, matmul(matrix, v));
}

}  // namespace

OpFamily normalization_ops() {
  return {
      {"batch_norm sync_batch_norm", batch_norm, "X Mean Variance Scale Bias", "Y"},
      {"affine_channel", affine_channel, "X Scale Bias"},
      {"layer_norm", layer_norm, "X Scale Bias", "Y"},
      {"instance_norm", instance_norm, "X Scale Bias", "Y"},
      {"group_norm", group_norm, "X Scale Bias", "Y"},
      {"spectral_norm", spectral_norm, "Weight U V"},
      {"lrn", lrn},
  };
}

}  // namespace netlift::paddle
