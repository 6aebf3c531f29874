#include "ops/resize.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

using Grid = ops::Resize::Grid;
using Method = ops::Resize::Method;
using Rounding = ops::Resize::Rounding;

// The values of `coordinate_transformation_mode`.
enum class CoordinateMode : std::uint8_t {
  half_pixel,
  symmetric,
  pytorch,
  align_corners,
  asymmetric,
  for_nearest,
  crop
};

// How one axis is resized.
struct AxisResize {
  std::int64_t axis;
  Wire size;
  // The scale that positions are computed with, or 0 if that is simply the output size over the
  // input size.
  float scale = 0;
  // The region of interest of tf_crop_and_resize, as fractions of the axis.
  double begin = 0;
  double end = 1;
};

AxisResize scaled(Wire x, std::int64_t axis, double scale) {
  require(scale > 0 && scale < 1 << 24, "cannot resize by ", scale);
  const Wire size = size_of(x, axis);
  if (scale == std::floor(scale)) return {axis, size * scale};
  return {axis, int64(cast(size, DType::float32) * scale), static_cast<float>(scale)};
}

std::vector<AxisResize> by_scales(Wire x, const Axes& axes, const std::vector<double>& scales) {
  require(scales.size() == axes.size(), "expected ", axes.size(), " scales but found ",
          scales.size());
  std::vector<AxisResize> resizes;
  for (std::size_t i = 0; i < axes.size(); ++i) resizes.push_back(scaled(x, axes[i], scales[i]));
  return resizes;
}

std::vector<AxisResize> by_sizes(NodeContext& node, const Axes& axes, Wire sizes) {
  const Wire x = node[0];
  require(may_equal(sizes.shape(), {std::ssize(axes)}), "expected ", axes.size(),
          " sizes but found ", sizes.shape());
  std::vector<AxisResize> resizes;
  for (std::int64_t i = 0; i < std::ssize(axes); ++i)
    resizes.push_back({axes[i], slice(sizes, 0, i, i + 1)});
  const int policy = node.choice<int>("keep_aspect_ratio_policy",
                                      {{"stretch", 0}, {"not_larger", -1}, {"not_smaller", 1}});
  if (policy == 0 || resizes.empty()) return resizes;

  const auto length = [&](const AxisResize& resize) {
    return static_cast<float>(known_size(x.shape()[resize.axis]));
  };
  std::vector<float> ratios;
  for (const AxisResize& resize : resizes) {
    require(length(resize) > 0, "cannot resize the empty ", x.shape());
    ratios.push_back(static_cast<float>(known_integer(resize.size)) / length(resize));
  }
  const float scale = policy < 0 ? std::ranges::min(ratios) : std::ranges::max(ratios);
  for (AxisResize& resize : resizes) {
    resize = {resize.axis, x.integers({std::llround(scale * length(resize))}), scale};
  }
  return resizes;
}

// Sets the operator's grid, factor and shift, which map an output position to an input position.
void set_coordinates(ops::Resize& op, CoordinateMode mode, const AxisResize& resize, Wire x) {
  op.grid = mode == CoordinateMode::asymmetric      ? Grid::asymmetric
            : mode == CoordinateMode::align_corners ? Grid::align_corners
            : mode == CoordinateMode::pytorch       ? Grid::half_pixel_or_first
                                                    : Grid::half_pixel;
  op.factor = resize.scale;
  if (mode == CoordinateMode::for_nearest) op.shift = 0.5;
  // These two modes compute positions from the output size, not from the scale that it was rounded
  // from.
  if (mode == CoordinateMode::align_corners || mode == CoordinateMode::crop) {
    op.factor = 0;
    if (resize.scale != 0) op.antialias_scale = 1 / resize.scale;
  }
  if (mode != CoordinateMode::crop && (mode != CoordinateMode::symmetric || resize.scale == 0))
    return;
  const auto input = static_cast<double>(known_size(x.shape()[resize.axis]));
  const double output = known_number(resize.size);
  if (mode == CoordinateMode::symmetric) {
    op.shift = static_cast<float>(input / 2) *
               (1 - static_cast<float>(output) / static_cast<float>(input * resize.scale));
    return;
  }
  const double span = (resize.end - resize.begin) * (input - 1);
  if (resize.scale == 0 && output > 0) op.antialias_scale = input / output;
  op.grid = Grid::asymmetric;
  op.factor = output > 1 && span != 0 ? static_cast<float>((output - 1) / span) : 1e30F;
  op.shift = resize.begin * (input - 1) + (output > 1 ? 0 : span / 2);
}

// Replaces the outputs that tf_crop_and_resize samples outside the input by `fill`.
Wire extrapolated(Wire y, const AxisResize& resize, std::int64_t input, const ops::Resize& op,
                  double fill) {
  if (std::min(resize.begin, resize.end) >= 0 && std::max(resize.begin, resize.end) <= 1) return y;
  const Wire source = cast(arange(resize.size), DType::float32) / op.factor + op.shift;
  const Wire is_inside = (source >= 0) & (source <= static_cast<double>(input - 1));
  return select(along(is_inside, resize.axis, y.rank()), y, y.scalar(fill));
}

bool is_identity(const AxisResize& resize, Wire x) {
  return resize.size.fact().dims()[0] == x.shape()[resize.axis] &&
         (resize.scale == 0 || resize.scale == 1) && resize.begin == 0 && resize.end == 1;
}

// When scales leave the shape unchanged, ONNX Runtime and PyTorch copy the input, whereas the
// standard resamples it. This returns x in that case and y otherwise. A size can survive only
// scales from 1 to 2. The difference shows only on an axis of two elements or more, whose size
// survives only scales below 1.5.
Wire copied_if_no_size_changes(Wire x, Wire y, const std::vector<AxisResize>& resizes) {
  const auto may_keep_size = [&](const AxisResize& resize) {
    return is_identity(resize, x) || (resize.scale > 1 && resize.scale < 2);
  };
  const auto is_noticeable = [](const AxisResize& resize) {
    return resize.scale > 1 && resize.scale < 1.5F;
  };
  if (!std::ranges::all_of(resizes, may_keep_size) || std::ranges::none_of(resizes, is_noticeable))
    return y;
  if (x.shape().is_fixed()) return x.shape() == y.shape() ? x : y;
  const Wire added = sizes_of(y, 0, y.rank()) - sizes_of(x, 0, x.rank());
  const Wire is_same = equal(reduce(Reduction::max, added, {0}), added.scalar(0));
  return select(is_same, emit(ops::Pad{}, {x, stack({added * 0, added}, 1)}), y);
}

// Integers are interpolated as doubles. With antialiasing, ONNX Runtime rounds them after each
// axis.
Wire resampled(const ops::Resize& op, Wire x, Wire size) {
  if (op.method == Method::nearest || !is_integer(x.dtype())) return emit(op, {x, size});
  const Wire y = emit(op, {cast(x, DType::float64), size});
  return op.antialias ? cast(floor(y + 0.5), x.dtype()) : y;
}

// Converts interpolated integers back. ONNX Runtime truncates after linear interpolation. It has no
// plain cubic interpolation for integers, so that is rounded as in the standard's reference code.
Wire round_to_dtype(Wire y, DType dtype, Method method) {
  if (y.dtype() == dtype) return y;
  // Without the factor, a sum that rounding left just below a whole number would be truncated to
  // the one before.
  return cast(method == Method::linear ? y * (1 + 1e-12) : round(y), dtype);
}

// Before opset 11 coordinates are always asymmetric, and nearest-neighbour positions round up when
// an axis shrinks.
Wire read_resize_before_opset_11(NodeContext& node) {
  const Wire x = node[0];
  node.declare_outputs({{x.dtype(), Shape::unknown(x.rank())}});
  const std::vector<float> listed =
      node.opset() < 9 ? node.numbers("scales") : std::vector<float>();
  const std::vector<double> scales =
      node.opset() < 9 ? std::vector<double>(listed.begin(), listed.end()) : known_numbers(node[1]);
  const auto method = node.choice<Method>(
      "mode",
      {{"nearest", Method::nearest}, {"linear", Method::linear}, {"bilinear", Method::linear}});
  const std::vector<AxisResize> resizes = by_scales(x, axis_range(0, x.rank()), scales);
  Wire y = x;
  for (const AxisResize& resize : resizes) {
    if (is_identity(resize, x)) continue;
    const Rounding rounding = scales[resize.axis] < 1 ? Rounding::up : Rounding::down;
    y = resampled({.axes = {resize.axis},
                   .method = method,
                   .grid = Grid::asymmetric,
                   .rounding = rounding,
                   .divides = true,
                   .factor = resize.scale},
                  y, resize.size);
  }
  return copied_if_no_size_changes(x, round_to_dtype(y, x.dtype(), method), resizes);
}

std::vector<AxisResize> read_axis_resizes(NodeContext& node, CoordinateMode mode) {
  const Wire x = node[0];
  const Axes axes = node.has("axes") ? node.integers("axes") : axis_range(0, x.rank());
  const Wire scales = node.optional(2);
  const Wire sizes = node.optional(3);
  const bool has_sizes = sizes && sizes.shape().size() != 0;
  require(has_sizes || scales, "there are neither scales nor sizes");
  if (!has_sizes) node.ignore("keep_aspect_ratio_policy");
  std::vector<AxisResize> resizes =
      has_sizes ? by_sizes(node, axes, sizes) : by_scales(x, axes, known_numbers(scales));
  if (!node.optional(1) || mode != CoordinateMode::crop) return resizes;
  const std::vector<double> region = known_numbers(node[1]);
  require(region.size() == 2 * axes.size() &&
              std::ranges::all_of(region, [](double bound) { return std::abs(bound) < 1e6; }),
          "the roi needs a start and an end near each of ", axes.size(), " axes");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    resizes[i].begin = region[i];
    resizes[i].end = region[i + axes.size()];
  }
  return resizes;
}

Wire read_resize(NodeContext& node) {
  if (node.opset() < 11) return read_resize_before_opset_11(node);
  const Wire x = node[0];
  node.declare_outputs({{x.dtype(), Shape::unknown(x.rank())}});
  using enum CoordinateMode;
  const auto mode = node.choice<CoordinateMode>("coordinate_transformation_mode",
                                                {{"half_pixel", half_pixel},
                                                 {"half_pixel_symmetric", symmetric},
                                                 {"pytorch_half_pixel", pytorch},
                                                 {"align_corners", align_corners},
                                                 {"asymmetric", asymmetric},
                                                 {"tf_half_pixel_for_nn", for_nearest},
                                                 {"tf_crop_and_resize", crop}});
  const ops::Resize common{.method = node.choice<Method>("mode", {{"nearest", Method::nearest},
                                                                  {"linear", Method::linear},
                                                                  {"cubic", Method::cubic}}),
                           .rounding = node.choice<Rounding>(
                               "nearest_mode", {{"round_prefer_floor", Rounding::half_down},
                                                {"round_prefer_ceil", Rounding::half_up},
                                                {"floor", Rounding::down},
                                                {"ceil", Rounding::up}}),
                           .cubic_slope = node.number("cubic_coeff_a", -0.75F),
                           .drops_outside = node.flag("exclude_outside"),
                           .antialias = node.flag("antialias"),
                           .divides = true};
  const double fill = node.number("extrapolation_value", 0);

  std::vector<AxisResize> resizes = read_axis_resizes(node, mode);
  // The order of the axes matters only when each one rounds its result. ONNX Runtime then starts
  // with the last.
  if (is_integer(x.dtype()) && common.antialias) std::ranges::reverse(resizes);
  Wire y = x;
  for (const AxisResize& resize : resizes) {
    if (is_identity(resize, x)) continue;
    ops::Resize op = common;
    op.axes = {resize.axis};
    set_coordinates(op, mode, resize, x);
    const Wire before = std::exchange(y, resampled(op, y, resize.size));
    if (mode == crop) {
      y = extrapolated(y, resize, known_size(x.shape()[resize.axis]), op, fill);
    } else if (op.antialias && op.method != Method::nearest) {
      y = copied_if_no_size_changes(before, y, {resize});
    }
  }
  y = round_to_dtype(y, x.dtype(), common.method);
  return mode == crop ? y : copied_if_no_size_changes(x, y, resizes);
}

}  // namespace

Family resize_ops() {
  return {{"Resize", read_resize, in_float32},
          {"Upsample", read_resize_before_opset_11, in_float32}};
}

}  // namespace netlift::onnx
