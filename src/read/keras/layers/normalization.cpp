#include <algorithm>

#include "ops/normalize.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"
#include "tensor/extents.h"

namespace netlift::keras {
namespace {

// The axes that a normalisation's weights vary along.
class WeightAxes {
 public:
  WeightAxes(Call& call, Wire x) : spread_(x.rank(), 1) {
    const Json setting = call.settings["axis"];
    axes_ = setting ? setting.integers() : setting.exists() ? Axes{} : Axes{-1};
    if (call.generation() == 3) std::ranges::sort(axes_);
    for (std::int64_t& axis : axes_) {
      axis = resolve_axis(axis, x.rank());
      spread_[axis] = x.shape()[axis].number();
      sizes_.push_back(spread_[axis]);
    }
  }

  const Axes& axes() const { return axes_; }
  /// The input's sizes on those axes.
  const Sizes& sizes() const { return sizes_; }
  /// The input's sizes on those axes, and 1 on the others.
  const Sizes& spread() const { return spread_; }

  /// A weight under the fewest axes that broadcast against the input.
  Wire aligned(Wire weight) const {
    const auto first = axes_.empty() ? spread_.end() : spread_.begin() + std::ranges::min(axes_);
    const Sizes shape(first, spread_.end());
    return weight.shape() == Shape(shape) ? weight : reshape(weight, {weight.integers(shape)});
  }

  Axes others() const {
    Axes others = axis_range(0, static_cast<int>(spread_.size()));
    std::erase_if(others, [&](std::int64_t axis) { return std::ranges::count(axes_, axis) > 0; });
    return others;
  }

 private:
  Axes axes_;
  Sizes sizes_;
  Sizes spread_;
};

// gamma and beta, either of which a layer may lack.
struct Affine {
  Affine(Call& call, const WeightAxes& axes, const Sizes& shape) {
    if (call.settings.flag("scale", true))
      scale = axes.aligned(call.weight("gamma", shape, Role::scale));
    if (call.settings.flag("center", true))
      offset = axes.aligned(call.weight("beta", shape, Role::offset));
  }

  Wire operator()(Wire x) const {
    if (scale) x = x * scale;
    return offset ? x + offset : x;
  }

  Wire scale;
  Wire offset;
};

Wire by_batch_statistics(Call& call, Wire x, const Axes& axes, double epsilon) {
  // Keras 3 calls such a layer once for each step, with that step's statistics.
  if (call.generation() == 3 && call.layer.is_within("TimeDistributed")) {
    not_supported("training=True is not supported within TimeDistributed");
  }
  // The layer has looked at masks since 2.12.
  const Wire mask = call.mask_if(call.mask_weights(), [&] {
    return call.dialect().is_since({2, 12});
  });
  if (!mask) return emit(ops::Normalize{axes, epsilon}, {x});
  // Keras 2 hands pictures to a kernel that may or may not take the mask.
  if (call.generation() < 3 && x.rank() > 3)
    not_supported("training=True is not supported with a mask on pictures");
  const Wire factors = expand(unsqueeze(mask_factors(call.dialect(), mask, x.dtype()), {-1}),
                              {sizes_of(x, 0, x.rank())});
  const Wire count = reduce(Reduction::sum, factors, axes, true) + 1e-7;
  const auto mean_of = [&](Wire terms) {
    return reduce(Reduction::sum, weighted(terms, factors), axes, true) / count;
  };
  const Wire centred = x - mean_of(x);
  return centred * unary(UnaryFunction::rsqrt, mean_of(square(centred)) + epsilon);
}

Flows batch_normalization(Call& call) {
  Settings& settings = call.settings;
  settings.ignore({"synchronized", "fused", "renorm_clipping", "renorm_momentum"});
  const Wire x = call.input();
  const Wire mask = call.output_mask();
  const WeightAxes axes(call, x);
  const Sizes shape = axes.axes().size() == 1 ? axes.sizes() : axes.spread();
  const Affine affine(call, axes, shape);
  const Wire mean = axes.aligned(call.weight("moving_mean", shape, Role::statistic));
  const Wire spread = axes.aligned(call.weight("moving_variance", shape, Role::variance));
  const bool renormalizes = settings.flag("renorm", false);
  for (const char* name : {"moving_stddev", "renorm_mean", "renorm_stddev"}) {
    if (renormalizes) call.weight(name, shape, Role::variance);
  }
  const double epsilon = settings.number("epsilon", 1e-3);

  // Keras 1's mode 1 normalises each example, and mode 2 each batch.
  const std::int64_t mode = settings.integer("mode", 0);
  if (mode == 1) {
    const Wire deviation = sqrt(variance(x, {-1}, true) + epsilon) + epsilon;
    return {affine((x - reduce(Reduction::mean, x, {-1}, true)) / deviation), mask};
  }
  // Only from TensorFlow 2 does a frozen layer keep to its moving statistics.
  if (mode == 2 || (call.is_training() &&
                    (call.layer.is_trainable() || !call.dialect().is_since_tensorflow({2, 0})))) {
    if (renormalizes) not_supported("training=True is not supported with renorm");
    return {affine(by_batch_statistics(call, x, axes.others(), epsilon)), mask};
  }
  Wire scale = unary(UnaryFunction::rsqrt, spread + epsilon);
  if (affine.scale) scale = scale * affine.scale;
  return {x * scale + (affine.offset ? affine.offset - mean * scale : -(mean * scale)), mask};
}

Flows layer_normalization(Call& call) {
  const Wire x = call.input();
  const WeightAxes axes(call, x);
  const double epsilon = call.settings.number("epsilon", 1e-3);
  if (call.settings.flag("rms_scaling", false)) {
    // Despite the name, the divisor is the deviation from the mean.
    call.settings.ignore({"scale", "center"});
    const Wire scale = axes.aligned(call.weight("gamma", axes.sizes(), Role::scale));
    return {x / sqrt(variance(x, axes.axes(), true) + epsilon) * scale, call.mask()};
  }
  const Affine affine(call, axes, axes.sizes());
  return {affine(emit(ops::Normalize{axes.axes(), epsilon}, {x})), call.mask()};
}

Flows rms_normalization(Call& call) {
  const Wire x = call.input();
  const WeightAxes axes(call, x);
  const ops::Normalize op{axes.axes(), call.settings.number("epsilon", 1e-6), false};
  return emit(op, {x}) * call.weight("scale", axes.sizes(), Role::scale);
}

Flows group_normalization(Call& call) {
  const Wire x = call.input();
  const Wire mask = call.mask();
  const WeightAxes axes(call, x);
  require(axes.axes().size() == 1, "it takes one axis but has ", axes.axes());
  const Affine affine(call, axes, axes.sizes());
  if (mask && call.generation() < 3 && call.dialect().is_since({2, 14}))
    not_supported("statistics under a mask are not supported");

  const int axis = static_cast<int>(axes.axes()[0]);
  const std::int64_t channels = axes.sizes()[0];
  const std::int64_t asked = call.settings.integer("groups", 32);
  const std::int64_t groups = asked == -1 ? channels : asked;
  require(groups > 0 && channels % groups == 0, "its ", channels, " channels do not divide into ",
          groups, " groups");
  const Wire grouped = reshape(
      x, {sizes_of(x, 0, axis), groups, channels / groups, sizes_of(x, axis + 1, x.rank())});
  Axes within = axis_range(1, grouped.rank());
  std::erase(within, axis);
  const Wire y = emit(ops::Normalize{within, call.settings.number("epsilon", 1e-3)}, {grouped});
  return {affine(reshape(y, {sizes_of(x, 0, x.rank())})), mask};
}

Flows unit_normalization(Call& call) {
  const Json axes = call.settings["axis"];
  // From 3.6 Keras bounds the norm by what it bounded its square by.
  const double least = call.dialect().is_since({3, 6}) ? 1e-24 : 1e-12;
  return {l2_normalized(call.input(), axes ? axes.integers() : Axes{-1}, least), call.mask()};
}

// The preprocessing layer, whose statistics were given or adapted.
Flows normalization(Call& call) {
  const Wire x = call.input();
  const WeightAxes axes(call, x);
  Sizes shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes.axes(), axis) > 0) shape.push_back(axes.spread()[axis]);
  }
  const bool is_given = bool(call.settings["mean"]);
  const auto statistic = [&](const char* name, Role role) {
    return axes.aligned(
        is_given ? expand(call.constant(call.settings[name], x.dtype()), {x.integers(shape)})
                 : call.weight(name, shape, role));
  };
  const Wire mean = statistic("mean", Role::statistic);
  const Wire deviation = maximum(sqrt(statistic("variance", Role::variance)), x.scalar(1e-7));
  if (!is_given) call.weight("count", {}, Role::counter);
  Wire y = (x - mean) / deviation;
  if (call.settings.flag("invert", false)) {
    // Keras 2.10, the first with this setting, undid the two steps in the wrong order.
    y = call.dialect().is_since({2, 11}) ? x * deviation + mean : (x + mean) * deviation;
  }
  return {y, call.generation() == 3 ? call.mask() : Wire()};
}

}  // namespace

LayerTable normalization_layers() {
  return {
      {"BatchNormalization", batch_normalization},
      {"BatchNormalizationV1", batch_normalization},
      {"BatchNormalizationV2", batch_normalization},
      {"SyncBatchNormalization", batch_normalization},
      {"GroupNormalization", group_normalization},
      {"LayerNormalization", layer_normalization},
      {"Normalization", normalization},
      {"RMSNormalization", rms_normalization},
      {"UnitNormalization", unit_normalization},
  };
}

}  // namespace netlift::keras
