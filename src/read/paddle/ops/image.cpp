#include <algorithm>

#include "compose/channels.h"
#include "compose/deferred.h"
#include "compose/resize.h"
#include "compose/shuffle.h"
#include "ops/resize.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {
using ops::Resize;

Resize resampling_of(OpReader& op, const ChannelLayout& layout) {
  const std::string method = op.string("interp_method", op.type().substr(0, op.type().find('_')));
  const bool aligns_corners = op.flag("align_corners", true);
  const bool is_centered = op.integer("align_mode", 1) == 0 || method == "bicubic";
  Resize resize{layout.spatial_axes()};
  resize.grid = aligns_corners ? Resize::Grid::align_corners : Resize::Grid::asymmetric;
  if (method == "nearest") {
    resize.method = Resize::Method::nearest;
    if (!aligns_corners) resize.rounding = Resize::Rounding::down;
    return resize;
  }
  require(method == "bicubic" || method.ends_with("linear"), "the method \"", method,
          "\" is not supported");
  if (method == "bicubic") resize.method = Resize::Method::cubic;
  resize.cubic_slope = -0.75;
  if (op.type() == "interp_antialias") {
    require(!aligns_corners, "antialiasing with aligned corners is not supported");
    return {resize.axes, resize.method, Resize::Grid::half_pixel, resize.rounding, -0.5,
            true,        true};
  }
  // From Paddle 3.3 on, resizing an axis to one element samples its middle, and not its start.
  // Images with two spatial axes kept the old rule.
  const bool centers_lone = op.scope().program().json_version >= 4 && layout.rank != 4;
  if (is_centered && !aligns_corners)
    resize.grid = centers_lone ? Resize::Grid::half_pixel : Resize::Grid::half_pixel_or_first;
  return resize;
}

// One positive factor for each of `count` axes, or none.
std::vector<double> factors_of(std::vector<double> factors, Wire operand, std::size_t count) {
  if (operand) {
    require(operand.fact().constant.has_values(), "the scale must be the same on every run");
    const Tensor values = operand.fact().constant.tensor().cast(DType::float64);
    factors.assign(values.values<double>().begin(), values.values<double>().end());
  }
  if (factors.empty() || !(std::ranges::min(factors) > 0)) return {};
  if (factors.size() == 1) factors.assign(count, factors[0]);
  require(factors.size() == count, "expected ", count, " scales but found ", factors.size());
  return factors;
}

// When resizing an axis to one element, Paddle samples half a step before the first element. Other
// methods clamp that to the first element, so it matters only for cubic interpolation.
bool shifts_lone_output(const Resize& resize) {
  return resize.method == Resize::Method::cubic && resize.grid == Resize::Grid::half_pixel_or_first;
}

// `factors` is given if the sampling step is 1 / factor, and not the ratio of the rounded sizes.
Wire resized(Wire x, const Resize& resize, Wire sizes, const std::vector<double>& factors = {}) {
  if (!shifts_lone_output(resize)) return emit(resize, {x, sizes});
  const auto along_each_axis = [resize, factors](const std::vector<Wire>& known) {
    Wire y = known[0];
    for (std::int64_t index = 0; index < std::ssize(resize.axes); ++index) {
      const Wire size = slice(known[1], 0, index, index + 1);
      Resize along = resize;
      along.axes = {resize.axes[index]};
      Resize lone = along;
      lone.grid = Resize::Grid::asymmetric;
      lone.shift = -0.5;
      if (!factors.empty()) along.factor = factors[index];
      if (const std::optional<double> count = size.fact().scalar()) {
        y = emit(count == 1 ? lone : along, {y, size});
      } else {
        y = select(equal(size, 1), emit(lone, {y, size}), emit(along, {y, size}));
      }
    }
    return y;
  };
  return once_known(bool(sizes.fact().constant), {x, sizes}, emit(resize, {x, sizes}).fact(),
                    along_each_axis);
}

// Paddle copies its input if no size changes, whatever the factors.
Wire resized_by(Wire x, const Resize& resize, const std::vector<double>& factors) {
  if (std::ranges::min(factors) < 1 && shifts_lone_output(resize))
    return resized(x, resize, scaled_sizes(x, resize, factors), factors);
  const Wire result = resize_by(x, resize, factors);
  if (std::ranges::min(factors) < 1 || std::ranges::max(factors) >= 2) return result;
  const bool is_fixed = std::ranges::all_of(
      resize.axes, [&](std::int64_t axis) { return x.shape()[axis].is_number(); });
  return once_known(is_fixed, {x}, result.fact(), [=](const std::vector<Wire>& known) {
    const Wire y = resize_by(known[0], resize, factors);
    const auto sizes_in = [&](Wire image) {
      return sizes_of(image, static_cast<int>(resize.axes.front()),
                      static_cast<int>(resize.axes.back()) + 1);
    };
    const Wire stays = reduce(Reduction::min, equal(sizes_in(y), sizes_in(known[0])), {0});
    if (const std::optional<double> is_copy = stays.fact().scalar())
      return is_copy != 0 ? known[0] : y;
    // The sizes are still free when the model is being converted, so the graph has to choose. A
    // nearest-neighbour resize to the same sizes is a copy, and has the shape that select needs.
    const Resize copy{resize.axes, Resize::Method::nearest, Resize::Grid::asymmetric,
                      Resize::Rounding::down};
    return select(stays, emit(copy, {known[0], sizes_in(y)}), y);
  });
}

Wire interpolate(OpReader& op) {
  const Wire x = op.input();
  require(x.rank() >= 3 && x.rank() <= 5, "cannot resize a tensor of the shape ", x.shape());
  const Resize resize = resampling_of(op, op.layout(x.rank()));
  const std::vector<double> listed = op.numbers("scale");
  const Wire operand = op.optional_input("Scale");
  const Integers fixed{op.integer("out_d", -1), op.integer("out_h", -1), op.integer("out_w", -1)};
  if (const Wire sizes = op.sizes("SizeTensor OutSize")) return resized(x, resize, sizes);
  // The first versions of these ops step by the ratio of the sizes, and later ones by the factor.
  const bool follows_factors = (op.is_from_json() || op.type().ends_with("_v2")) &&
                               resize.grid != Resize::Grid::align_corners;
  const auto build = [=](const std::vector<Wire>& in) {
    const std::vector<double> factors = factors_of(listed, in[1], resize.axes.size());
    if (factors.empty())
      return resized(in[0], resize,
                     in[0].integers({fixed.end() - std::ssize(resize.axes), fixed.end()}));
    return follows_factors ? resized_by(in[0], resize, factors)
                           : resized(in[0], resize, scaled_sizes(in[0], resize, factors));
  };
  Shape outline = x.shape();
  for (const std::int64_t axis : resize.axes) outline = outline.with(axis, Dim::unknown());
  return once_known(!operand || operand.fact().constant.has_values(), {x, operand},
                    {x.dtype(), outline}, build);
}

ops::Pad::Mode pad_mode(OpReader& op) {
  using enum ops::Pad::Mode;
  return op.choice<ops::Pad::Mode>("mode", {{"constant", constant},
                                            {"reflect", reflect},
                                            {"edge", edge},
                                            {"replicate", edge},
                                            {"circular", wrap}});
}

// pad2d lists its axes from the first, and pad3d from the last.
Wire pad_op(OpReader& op) {
  const Wire x = op.input();
  Wire amounts = reshape(op.required_sizes("Paddings paddings"), {-1, 2});
  if (op.type() == "pad3d" || !op.flag("pad_from_first_axis", true)) amounts = reverse(amounts, 0);
  if (op.type() != "pad") {
    const std::int64_t after = op.layout(x.rank()).is_channels_last ? 1 : 0;
    const auto zeros = [&](std::int64_t rows) {
      return x.constant(Tensor(DType::int64, {rows, 2}));
    };
    amounts = concat({zeros(2 - after), amounts, zeros(after)}, 0);
  }
  return emit(ops::Pad{pad_mode(op)}, {x, amounts, op.scalar("pad_value value", x.dtype(), 0)});
}

Wire pixel_shuffle(OpReader& op) {
  const ChannelLayout layout = op.layout(4);
  return layout.from_last(depth_to_space(
      layout.to_last(op.input()), op.integer("upscale_factor", 1), BlockOrder::channel_first));
}

Wire pixel_unshuffle(OpReader& op) {
  const ChannelLayout layout = op.layout(4);
  return layout.from_last(space_to_depth(
      layout.to_last(op.input()), op.integer("downscale_factor", 1), BlockOrder::channel_first));
}

// The images are the frames of videos. Some channels move to the next frame, and as many back.
Wire temporal_shift(OpReader& op) {
  const ChannelLayout layout = op.layout(4);
  const Wire x = layout.to_last(op.input());
  const Wire videos = reshape(x, {-1, op.integer("seg_num"), sizes_of(x, 1, 4)});
  const Wire share = cast(size_of(x, 3), DType::float32) * op.number("shift_ratio", 0.25);
  const Wire first = int64(share);
  const Wire second = int64(share * 2);
  const auto moved = [](Wire part, std::int64_t by) { return pad_axis(part, 1, by, -by); };
  const Wire y = concat({moved(slice(videos, 4, 0, first), 1),
                         moved(slice(videos, 4, first, second), -1), slice(videos, 4, second)},
                        4);
  return layout.from_last(merge_axes(y, 0, 2));
}

Wire channel_shuffle(OpReader& op) {
  const ChannelLayout layout = op.layout(4);
  return layout.from_last(shuffle_channels(layout.to_last(op.input()), op.integer("group groups")));
}

}  // namespace

OpFamily image_ops() {
  return {
      {"nearest_interp linear_interp bilinear_interp trilinear_interp bicubic_interp "
       "nearest_interp_v2 linear_interp_v2 bilinear_interp_v2 trilinear_interp_v2 "
       "bicubic_interp_v2 interp_antialias",
       interpolate, "X OutSize SizeTensor Scale"},
      {"pad", pad_op, "X pad_value"},
      {"pad2d pad3d", pad_op, "X paddings"},
      {"pixel_shuffle", pixel_shuffle},
      {"pixel_unshuffle", pixel_unshuffle},
      {"temporal_shift", temporal_shift},
      {"shuffle_channel channel_shuffle", channel_shuffle},
  };
}

}  // namespace netlift::paddle
