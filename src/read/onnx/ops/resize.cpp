#include "ops/resize.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

using Grid = ops::Resize::Grid;
using Method = ops::Resize::Method;
using Rounding = ops::Resize::Rounding;

enum class Mapping : std::uint8_t {
  half_pixel,
  symmetric,
  pytorch,
  align_corners,
  asymmetric,
  for_nearest,
  crop
};

// What becomes of one axis.
struct Change {
  std::int64_t axis;
  Wire size;
  // 0 if it is just the ratio of the two sizes.
  float scale = 0;
  // The region that a crop takes, as shares of the axis.
  double begin = 0;
  double end = 1;
};

Change scaled(Wire x, std::int64_t axis, double scale) {
  require(scale > 0 && scale < 1 << 24, "cannot resize by ", scale);
  const Wire size = size_of(x, axis);
  if (scale == std::floor(scale)) return {axis, size * scale};
  return {axis, cast(cast(size, DType::float32) * scale, DType::int64), static_cast<float>(scale)};
}

std::vector<Change> by_scales(Wire x, const Axes& axes, const std::vector<double>& scales) {
  require(scales.size() == axes.size(), "expected ", axes.size(), " scales but found ",
          scales.size());
  std::vector<Change> changes;
  changes.reserve(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) changes.push_back(scaled(x, axes[i], scales[i]));
  return changes;
}

std::vector<Change> by_sizes(Call& node, const Axes& axes, Wire sizes) {
  const Wire x = node[0];
  require(may_equal(sizes.shape(), {std::ssize(axes)}), "expected ", axes.size(),
          " sizes but found ", sizes.shape());
  std::vector<Change> changes;
  for (std::int64_t i = 0; i < std::ssize(axes); ++i)
    changes.push_back({axes[i], slice(sizes, 0, i, i + 1)});
  const int policy = node.choice<int>("keep_aspect_ratio_policy",
                                      {{"stretch", 0}, {"not_larger", -1}, {"not_smaller", 1}});
  if (policy == 0 || changes.empty()) return changes;

  const auto length = [&](const Change& change) {
    return static_cast<float>(known(x.shape()[change.axis]));
  };
  std::vector<float> ratios;
  for (const Change& change : changes) {
    require(length(change) > 0, "cannot resize the empty ", x.shape());
    ratios.push_back(static_cast<float>(known_integer(change.size)) / length(change));
  }
  const float scale = policy < 0 ? std::ranges::min(ratios) : std::ranges::max(ratios);
  for (Change& change : changes) {
    change = {change.axis, x.integers({std::llround(scale * length(change))}), scale};
  }
  return changes;
}

// Sets the operator's grid, factor and shift.
void place(ops::Resize& op, Mapping mapping, const Change& change, Wire x) {
  op.grid = mapping == Mapping::asymmetric      ? Grid::asymmetric
            : mapping == Mapping::align_corners ? Grid::align_corners
            : mapping == Mapping::pytorch       ? Grid::half_pixel_or_first
                                                : Grid::half_pixel;
  op.factor = change.scale;
  if (mapping == Mapping::for_nearest) op.shift = 0.5;
  // These two place the outputs by their count, whatever scale that was rounded from.
  if (mapping == Mapping::align_corners || mapping == Mapping::crop) {
    op.factor = 0;
    if (change.scale != 0) op.antialias_scale = 1 / change.scale;
  }
  if (mapping != Mapping::crop && (mapping != Mapping::symmetric || change.scale == 0)) return;
  const auto input = static_cast<double>(known(x.shape()[change.axis]));
  const double output = known_number(change.size);
  if (mapping == Mapping::symmetric) {
    op.shift = static_cast<float>(input / 2) *
               (1 - static_cast<float>(output) / static_cast<float>(input * change.scale));
    return;
  }
  const double span = (change.end - change.begin) * (input - 1);
  if (change.scale == 0 && output > 0) op.antialias_scale = input / output;
  op.grid = Grid::asymmetric;
  op.factor = output > 1 && span != 0 ? static_cast<float>((output - 1) / span) : 1e30F;
  op.shift = change.begin * (input - 1) + (output > 1 ? 0 : span / 2);
}

// Where a crop reaches outside the input, it gives `fill`.
Wire extrapolated(Wire y, const Change& change, std::int64_t input, const ops::Resize& op,
                  double fill) {
  if (std::min(change.begin, change.end) >= 0 && std::max(change.begin, change.end) <= 1) return y;
  const Wire place = cast(count_up_to(change.size), DType::float32) / op.factor + op.shift;
  const Wire is_inside =
      both(compare(Relation::greater_equal, place, place.scalar(0)),
           compare(Relation::less_equal, place, place.scalar(static_cast<double>(input - 1))));
  return select(along(is_inside, change.axis, y.rank()), y, y.scalar(fill));
}

bool changes_nothing(const Change& change, Wire x) {
  return change.size.fact().dims()[0] == x.shape()[change.axis] &&
         (change.scale == 0 || change.scale == 1) && change.begin == 0 && change.end == 1;
}

// ONNX Runtime and PyTorch copy a tensor whose shape the scales leave as it is, where the standard
// would shift its elements. That takes scales from 1 up to 2, and shows only on an axis of several
// elements, whose scale must be below 1.5.
Wire copied_if_no_size_changes(Wire x, Wire y, const std::vector<Change>& changes) {
  const auto may_keep_size = [&](const Change& change) {
    return changes_nothing(change, x) || (change.scale > 1 && change.scale < 2);
  };
  const auto may_show = [](const Change& change) {
    return change.scale > 1 && change.scale < 1.5F;
  };
  if (!std::ranges::all_of(changes, may_keep_size) || std::ranges::none_of(changes, may_show))
    return y;
  if (x.shape().is_fixed()) return x.shape() == y.shape() ? x : y;
  const Wire added = sizes_of(y, 0, y.rank()) - sizes_of(x, 0, x.rank());
  const Wire is_same =
      compare(Relation::equal, reduce(Reduction::max, added, {0}), added.scalar(0));
  return select(is_same, emit(ops::Pad{}, {x, stack({added * 0, added}, 1)}), y);
}

// Integers are blended as doubles. When ONNX Runtime antialiases, it rounds after each axis.
Wire resampled(const ops::Resize& op, Wire x, Wire size) {
  if (op.method == Method::nearest || !is_integer(x.dtype())) return emit(op, {x, size});
  const Wire y = emit(op, {cast(x, DType::float64), size});
  return op.antialias ? cast(unary(UnaryFunction::floor, y + 0.5), x.dtype()) : y;
}

// ONNX Runtime drops the fraction of a linear blend of integers. It has no plain cubic for them,
// which the standard's reference code rounds.
Wire in_dtype(Wire y, DType dtype, Method method) {
  if (y.dtype() == dtype) return y;
  // The nudge keeps a sum that falls just short of a whole number from losing a whole step.
  return cast(method == Method::linear ? y * (1 + 1e-12) : unary(UnaryFunction::round, y), dtype);
}

// Before opset 11 there is one mapping, and nearest neighbours round up when an axis shrinks.
Wire read_old_resize(Call& node) {
  const Wire x = node[0];
  node.promise({{x.dtype(), Shape::unknown(x.rank())}});
  const std::vector<float> listed =
      node.opset() < 9 ? node.numbers("scales") : std::vector<float>();
  const std::vector<double> scales =
      node.opset() < 9 ? std::vector<double>(listed.begin(), listed.end()) : known_numbers(node[1]);
  const auto method = node.choice<Method>(
      "mode",
      {{"nearest", Method::nearest}, {"linear", Method::linear}, {"bilinear", Method::linear}});
  const std::vector<Change> changes = by_scales(x, axis_range(0, x.rank()), scales);
  Wire y = x;
  for (const Change& change : changes) {
    if (changes_nothing(change, x)) continue;
    const Rounding rounding = scales[change.axis] < 1 ? Rounding::up : Rounding::down;
    y = resampled({.axes = {change.axis},
                   .method = method,
                   .grid = Grid::asymmetric,
                   .rounding = rounding,
                   .divides = true,
                   .factor = change.scale},
                  y, change.size);
  }
  return copied_if_no_size_changes(x, in_dtype(y, x.dtype(), method), changes);
}

std::vector<Change> read_changes(Call& node, Mapping mapping) {
  const Wire x = node[0];
  const Axes axes = node.has("axes") ? node.integers("axes") : axis_range(0, x.rank());
  const Wire scales = node.optional(2);
  const Wire sizes = node.optional(3);
  const bool has_sizes = sizes && sizes.shape().size() != 0;
  require(has_sizes || scales, "there are neither scales nor sizes");
  if (!has_sizes) node.ignore("keep_aspect_ratio_policy");
  std::vector<Change> changes =
      has_sizes ? by_sizes(node, axes, sizes) : by_scales(x, axes, known_numbers(scales));
  if (!node.optional(1) || mapping != Mapping::crop) return changes;
  const std::vector<double> region = known_numbers(node[1]);
  require(region.size() == 2 * axes.size() &&
              std::ranges::all_of(region, [](double bound) { return std::abs(bound) < 1e6; }),
          "the roi needs a start and an end near each of ", axes.size(), " axes");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    changes[i].begin = region[i];
    changes[i].end = region[i + axes.size()];
  }
  return changes;
}

Wire read_resize(Call& node) {
  if (node.opset() < 11) return read_old_resize(node);
  const Wire x = node[0];
  node.promise({{x.dtype(), Shape::unknown(x.rank())}});
  using enum Mapping;
  const auto mapping =
      node.choice<Mapping>("coordinate_transformation_mode", {{"half_pixel", half_pixel},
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

  std::vector<Change> changes = read_changes(node, mapping);
  // The order shows only where each axis rounds, and there ONNX Runtime starts with the last.
  if (is_integer(x.dtype()) && common.antialias) std::ranges::reverse(changes);
  Wire y = x;
  for (const Change& change : changes) {
    if (changes_nothing(change, x)) continue;
    ops::Resize op = common;
    op.axes = {change.axis};
    place(op, mapping, change, x);
    const Wire before = std::exchange(y, resampled(op, y, change.size));
    if (mapping == crop) {
      y = extrapolated(y, change, known(x.shape()[change.axis]), op, fill);
    } else if (op.antialias && op.method != Method::nearest) {
      y = copied_if_no_size_changes(before, y, {change});
    }
  }
  y = in_dtype(y, x.dtype(), common.method);
  return mapping == crop ? y : copied_if_no_size_changes(x, y, changes);
}

}  // namespace

Family resize_ops() {
  return {{"Resize", read_resize, Reading::widened},
          {"Upsample", read_old_resize, Reading::widened}};
}

}  // namespace netlift::onnx
