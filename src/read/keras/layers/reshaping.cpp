#include <algorithm>

#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

KerasTensors flatten_layer(LayerCall& call) {
  Wire x = call.autocast_input();
  if (x.rank() == 1) return unsqueeze(x, {1});
  // Keras flattens in channels-last order, so that the next Dense layer's weights suit both
  // formats.
  if (DataFormat(call, 1).is_channels_first()) x = move_axis(x, 1, -1);
  return merge_axes(x, 1, x.rank());
}

KerasTensors reshape_layer(LayerCall& call) {
  const Wire x = call.autocast_input();
  Sizes target = call.settings["target_shape"].integers();
  // A -1 in the target is resolved from one example's shape where possible, because it would be
  // ambiguous for an empty batch.
  if (x.shape().is_ranked() && x.shape().part(1, x.rank()).is_fixed()) {
    const Wire example =
        x.constant(Constant::shape_only(x.dtype(), x.shape().part(1, x.rank()).sizes()));
    target = reshape(example, {x.integers(target)}).shape().sizes();
  }
  return reshape(x, {size_of(x, 0), x.integers(target)});
}

KerasTensors permute(LayerCall& call) {
  Axes order = call.settings["dims"].integers();
  order.insert(order.begin(), 0);
  return transpose(call.autocast_input(), order);
}

KerasTensors repeat_vector(LayerCall& call) {
  return expand(unsqueeze(call.autocast_input(), {1}), {1, call.settings.count("n"), 1});
}

// Amounts before and after every axis of a batch of images.
struct Margins {
  Axes before;
  Axes after;
};

// The amounts as [before, after, before, after, ...], from any of the forms that Keras takes.
Sizes margin_pairs(Json setting, int rank) {
  Sizes pairs;
  if (setting.is_object()) {
    for (const char* side : {"top_pad", "bottom_pad", "left_pad", "right_pad"}) {
      pairs.push_back(setting[side] ? setting[side].integer() : 0);
    }
    return rank == 1 ? Sizes{pairs[2], pairs[3]} : pairs;
  }
  if (std::cmp_equal(setting.size(), 2 * rank)) return setting.integers();
  for (int axis = 0; axis < rank; ++axis) {
    const Sizes own = (setting.is_list() ? setting.at(axis) : setting).integers();
    pairs.insert(pairs.end(), own.begin(), own.end());
    if (own.size() == 1) pairs.push_back(own[0]);
  }
  return pairs;
}

Margins margins_of(LayerCall& call, std::string_view key) {
  const DataFormat format(call, spatial_rank(call));
  format.check(call.autocast_input());
  const Json setting = call.settings[key];
  const Sizes pairs = margin_pairs(setting, format.rank());
  require(std::ssize(pairs) == 2 * format.rank() && std::ranges::min(pairs) >= 0, "the ", key, " ",
          setting, " is not a pair of amounts for each of ", format.rank(), " axes");
  Margins margins{Axes(format.rank() + 2), Axes(format.rank() + 2)};
  for (int axis = 0; axis < format.rank(); ++axis) {
    margins.before[format.first_axis() + axis] = pairs[2 * axis];
    margins.after[format.first_axis() + axis] = pairs[2 * axis + 1];
  }
  return margins;
}

KerasTensors zero_padding(LayerCall& call) {
  const auto [before, after] = margins_of(call, "padding");
  return pad(call.autocast_input(), before, after);
}

KerasTensors cropping(LayerCall& call) {
  const auto [before, after] = margins_of(call, "cropping");
  Wire x = call.autocast_input();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    x = slice(x, axis, before[axis], after[axis] == 0 ? ops::Slice::past_last : -after[axis]);
  }
  return x;
}

}  // namespace

LayerEntries reshaping_layers() {
  return {
      {"Cropping#D", cropping},        {"Flatten", flatten_layer}, {"Permute", permute},
      {"RepeatVector", repeat_vector}, {"Reshape", reshape_layer}, {"ZeroPadding#D", zero_padding},
  };
}

}  // namespace netlift::keras
