#include <algorithm>

#include "compose/normalization.h"
#include "ops/normalize.h"
#include "read/keras/layers/layers.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// The axes that a normalisation's weights vary along.
struct WeightAxes {
  WeightAxes(LayerCall& call, Wire x) : broadcast_shape(x.rank(), 1) {
    const Json setting = call.settings["axis"];
    axes = setting ? setting.integers() : setting.exists() ? Axes{} : Axes{-1};
    if (call.major_version() == 3) std::ranges::sort(axes);
    for (std::int64_t& axis : axes) {
      axis = resolve_axis(axis, x.rank());
      broadcast_shape[axis] = x.shape()[axis].number();
      sizes.push_back(broadcast_shape[axis]);
    }
  }

  /// Reshapes a weight so that it broadcasts against the input, with as few axes as possible.
  Wire aligned(Wire weight) const {
    const auto first =
        axes.empty() ? broadcast_shape.end() : broadcast_shape.begin() + std::ranges::min(axes);
    const Sizes shape(first, broadcast_shape.end());
    return weight.shape() == Shape(shape) ? weight : reshape(weight, {weight.integers(shape)});
  }

  Axes others() const {
    Axes others = axis_range(0, static_cast<int>(broadcast_shape.size()));
    std::erase_if(others, [&](std::int64_t axis) { return std::ranges::count(axes, axis) > 0; });
    return others;
  }

  Axes axes;
  /// The input's sizes on those axes.
  Sizes sizes;
  /// The input's sizes on those axes, and 1 on the others.
  Sizes broadcast_shape;
};

// gamma and beta, either of which a layer may lack.
struct GammaBeta {
  GammaBeta(LayerCall& call, const WeightAxes& axes, const Sizes& shape) {
    if (call.settings.flag("scale", true))
      scale = axes.aligned(call.weight("gamma", shape, WeightRole::scale));
    if (call.settings.flag("center", true))
      offset = axes.aligned(call.weight("beta", shape, WeightRole::offset));
  }

  Wire operator()(Wire x) const {
    if (scale) x = x * scale;
    return offset ? x + offset : x;
  }

  Wire scale;
  Wire offset;
};

// Normalises x by the mean and variance of the batch itself, as in training.
Wire by_batch_statistics(LayerCall& call, Wire x, const Axes& axes, double epsilon) {
  // Keras 3 calls such a layer once for each step, with that step's statistics.
  if (call.major_version() == 3 && call.layer.is_within("TimeDistributed")) {
    not_supported("training=True is not supported within TimeDistributed");
  }
  // The layer has looked at masks since 2.12.
  const Wire mask = call.mask_if(call.raw_mask(), [&] { return call.dialect().is_since({2, 12}); });
  if (!mask) return emit(ops::Normalize{axes, epsilon}, {x});
  // For images Keras 2 may use a fused kernel, and the file does not say whether the mask reached
  // it.
  if (call.major_version() < 3 && x.rank() > 3)
    not_supported("training=True is not supported with a mask on pictures");
  const Wire factors =
      expand(unsqueeze(mask_factors(call.dialect(), mask, x.dtype()), {-1}), {shape_of(x)});
  const Wire count = sum(factors, axes, true) + 1e-7;
  const auto mean_of = [&](Wire terms) {
    return sum(weighted(terms, factors), axes, true) / count;
  };
  const Wire centred = x - mean_of(x);
  return centred * rsqrt(mean_of(square(centred)) + epsilon);
}

KerasTensors batch_normalization(LayerCall& call) {
  LayerSettings& settings = call.settings;
  settings.ignore("synchronized fused renorm_clipping renorm_momentum");
  const Wire x = call.input();
  const Wire mask = call.output_mask();
  const WeightAxes axes(call, x);
  const Sizes shape = axes.axes.size() == 1 ? axes.sizes : axes.broadcast_shape;
  const GammaBeta affine(call, axes, shape);
  const Wire moving_mean = axes.aligned(call.weight("moving_mean", shape, WeightRole::statistic));
  const Wire moving_variance =
      axes.aligned(call.weight("moving_variance", shape, WeightRole::variance));
  const bool renormalizes = settings.flag("renorm");
  for (const char* name : {"moving_stddev", "renorm_mean", "renorm_stddev"}) {
    if (renormalizes) call.weight(name, shape, WeightRole::variance);
  }
  const double epsilon = settings.number("epsilon", 1e-3);

  // Keras 1's mode 1 normalises each example, and mode 2 each batch.
  const std::int64_t mode = settings.integer("mode", 0);
  if (mode == 1) {
    const Wire deviation = sqrt(variance(x, {-1}, true) + epsilon) + epsilon;
    return {affine((x - mean(x, {-1}, true)) / deviation), mask};
  }
  // Before TensorFlow 2, training=True makes even a frozen layer use the batch's statistics.
  if (mode == 2 || (call.is_training() &&
                    (call.layer.is_trainable() || !call.dialect().is_since_tensorflow({2, 0})))) {
    if (renormalizes) not_supported("training=True is not supported with renorm");
    return {affine(by_batch_statistics(call, x, axes.others(), epsilon)), mask};
  }
  return {batch_norm(x, {affine.scale, affine.offset, moving_mean, moving_variance, epsilon}),
          mask};
}

KerasTensors layer_normalization(LayerCall& call) {
  const Wire x = call.input();
  const WeightAxes axes(call, x);
  const double epsilon = call.settings.number("epsilon", 1e-3);
  if (call.settings.flag("rms_scaling")) {
    // Despite the setting's name, Keras divides by the standard deviation, not by the root mean
    // square.
    call.settings.ignore("scale center");
    const Wire scale = axes.aligned(call.weight("gamma", axes.sizes, WeightRole::scale));
    return {x / sqrt(variance(x, axes.axes, true) + epsilon) * scale, call.mask()};
  }
  const GammaBeta affine(call, axes, axes.sizes);
  return {affine(emit(ops::Normalize{axes.axes, epsilon}, {x})), call.mask()};
}

KerasTensors rms_normalization(LayerCall& call) {
  const Wire x = call.input();
  const WeightAxes axes(call, x);
  const ops::Normalize op{axes.axes, call.settings.number("epsilon", 1e-6), false};
  return emit(op, {x}) * call.weight("scale", axes.sizes, WeightRole::scale);
}

KerasTensors group_normalization(LayerCall& call) {
  const Wire x = call.input();
  const Wire mask = call.mask();
  const WeightAxes axes(call, x);
  require(axes.axes.size() == 1, "it takes one axis but has ", axes.axes);
  const GammaBeta affine(call, axes, axes.sizes);
  if (mask && call.major_version() < 3 && call.dialect().is_since({2, 14}))
    not_supported("statistics under a mask are not supported");

  const std::int64_t axis = axes.axes[0];
  const std::int64_t asked = call.settings.integer("groups", 32);
  const std::int64_t groups = asked == -1 ? axes.sizes[0] : asked;
  const Wire y = group_norm(move_axis(x, axis, -1), {true, x.rank()}, groups,
                            call.settings.number("epsilon", 1e-3));
  return {affine(move_axis(y, -1, axis)), mask};
}

KerasTensors unit_normalization(LayerCall& call) {
  const Axes axes = call.settings.integers("axis", {-1});
  // Keras clamps the squared norm at 1e-12. From 3.6 it clamps the norm itself at that value.
  const double least = call.dialect().is_since({3, 6}) ? 1e-24 : 1e-12;
  return {l2_normalize(call.input(), axes, least), call.mask()};
}

// The preprocessing layer Normalization. Its statistics are either in the config or weights that
// `adapt` computed.
KerasTensors normalization(LayerCall& call) {
  const Wire x = call.input();
  const WeightAxes axes(call, x);
  Sizes shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes.axes, axis) > 0) shape.push_back(axes.broadcast_shape[axis]);
  }
  const bool is_given = bool(call.settings["mean"]);
  const auto statistic = [&](const char* name, WeightRole role) {
    return axes.aligned(
        is_given ? expand(call.constant(call.settings[name], x.dtype()), {x.integers(shape)})
                 : call.weight(name, shape, role));
  };
  const Wire mean = statistic("mean", WeightRole::statistic);
  const Wire deviation = maximum(sqrt(statistic("variance", WeightRole::variance)), 1e-7);
  if (!is_given) call.weight("count", {}, WeightRole::counter);
  Wire y = (x - mean) / deviation;
  if (call.settings.flag("invert")) {
    // Keras 2.10, the first with this setting, undid the two steps in the wrong order.
    y = call.dialect().is_since({2, 11}) ? x * deviation + mean : (x + mean) * deviation;
  }
  return {y, call.major_version() == 3 ? call.mask() : Wire()};
}

}  // namespace

LayerEntries normalization_layers() {
  return {
      {"BatchNormalization BatchNormalizationV1 BatchNormalizationV2 SyncBatchNormalization",
       batch_normalization},
      {"GroupNormalization", group_normalization},
      {"LayerNormalization", layer_normalization},
      {"Normalization", normalization},
      {"RMSNormalization", rms_normalization},
      {"UnitNormalization", unit_normalization},
  };
}

}  // namespace netlift::keras
