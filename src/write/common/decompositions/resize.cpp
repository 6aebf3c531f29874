#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "ops/crop_and_resize.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

using Method = ops::Resize::Method;
using Grid = ops::Resize::Grid;

// Output i of one axis is the sum over t of weights[i, t] times the input at indices[i, t].
struct AxisTaps {
  Wire indices;
  Wire weights;
};

Wire floats_to(Wire count) { return cast(arange(int64(count)), count.dtype()); }

AxisTaps known_taps(const ops::Resize& op, Wire x, std::int64_t input, std::int64_t output) {
  const ops::Resize::Taps taps = op.taps(input, output);
  if (op.method == Method::nearest) return {x.integers(taps.indices)};
  return {x.constant(Tensor::copy_of<std::int64_t>({output, taps.width}, taps.indices)),
          x.constant(Tensor::copy_of<double>({output, taps.width}, taps.weights).cast(x.dtype()))};
}

Wire cubic_weights(Wire x, double b, double c) {
  const Wire inner = ((x * (12 - 9 * b - 6 * c) + (12 * b + 6 * c - 18)) * x * x + (6 - 2 * b));
  const Wire outer =
      ((x * (-b - 6 * c) + (6 * b + 30 * c)) * x - (12 * b + 48 * c)) * x + (8 * b + 24 * c);
  return select(x < 1, inner, outer);
}

// The kernel's radius, and its weights up to a factor at these distances within it.
std::pair<double, std::function<Wire(Wire)>> kernel_of(const ops::Resize& op) {
  const auto lanczos = [](double radius) {
    return [radius](Wire distance) {
      const Wire x = maximum(distance, 1e-6) * std::numbers::pi;
      return sin(x) * sin(x / radius) / (x * x);
    };
  };
  switch (op.method) {
    case Method::cubic: return {2, [op](Wire x) { return cubic_weights(x, 0, -op.cubic_slope); }};
    case Method::mitchell: return {2, [](Wire x) { return cubic_weights(x, 1.0 / 3, 1.0 / 3); }};
    case Method::lanczos3: return {3, lanczos(3)};
    case Method::lanczos5: return {5, lanczos(5)};
    default: return {1, [](Wire x) { return 1 - x; }};
  }
}

Wire nearest_indices(Wire positions, ops::Resize::Rounding rounding) {
  using enum ops::Resize::Rounding;
  switch (rounding) {
    case half_up: return floor(positions + 0.5);
    case half_down: return ceil(positions - 0.5);
    case down: return floor(positions);
    default: return ceil(positions);
  }
}

// The input coordinate of each output position, in `dtype`. It is rounded to float32 wherever
// Resize::taps rounds it, so that both pick the same samples.
Wire positions_of(const ops::Resize& op, DType dtype, Wire places, Wire input, Wire output,
                  Wire scale) {
  const double offset =
      op.grid == Grid::half_pixel || op.grid == Grid::half_pixel_or_first ? 0.5 : 0;
  Wire positions = cast((places + offset) * scale, dtype) + (op.shift - offset);
  if (op.divides && op.grid == Grid::align_corners) {
    positions = places * (input - 1) / maximum(output - 1, 1);
  } else if (op.divides) {
    const Wire factor = op.factor != 0 ? input.scalar(op.factor) : output / input;
    positions = (places + offset) / factor + (op.shift - offset);
  }
  positions = cast(positions, dtype);
  if (op.divides && op.method == Method::nearest) {
    const Wire tie = floor(positions) + 0.5;
    const Wire distance = abs(positions - tie);
    positions = select(tie.scalar(1e-6) < distance, positions, tie);
  }
  if (op.grid == Grid::half_pixel_or_first)
    positions = positions * cast(output.scalar(1) < output, dtype);
  if (op.table_steps == 0) return positions;
  return round(positions * op.table_steps) / op.table_steps;
}

// The positions and weights of a Gaussian kernel. It is cut off where it is still 1% high, so one
// tap more or less would show, and each operation must round as in Resize::taps.
std::pair<Wire, Wire> gaussian_weights(const ops::Resize& op, DType dtype, Wire input,
                                       Wire output) {
  constexpr double radius = 1.5;
  const Wire scale = 1 / (output / input);
  const Wire stretch = op.antialias ? maximum(scale, 1) : scale.scalar(1);
  const Wire reach = stretch * radius;
  const Wire centres = (unsqueeze(floats_to(output), {1}) + 0.5) * scale;
  const Wire places = ceil(centres - reach - 0.5) + floats_to(reach * 2 + 2);
  const Wire distances = cast(abs((places + 0.5 - centres) * (1 / stretch)), dtype);
  const Wire counts = (places < floor(centres + reach - 0.5) + 1) & (distances < radius);
  return {cast(places, dtype), exp(distances * distances * -2) * cast(counts, dtype)};
}

// What Resize::taps gives, computed at run time from the input and output sizes as float32 scalars.
AxisTaps computed_taps(const ops::Resize& op, DType dtype, Wire input, Wire output) {
  const DType real = dtype == DType::float64 ? dtype : DType::float32;
  const auto inside = [&](Wire places) {
    return clamped(places, places.scalar(0), cast(input - 1, real));
  };
  Wire scale = op.factor != 0                   ? input.scalar(1 / op.factor)
               : op.grid == Grid::align_corners ? (input - 1) / maximum(output - 1, 1)
                                                : input / output;
  const Wire positions = positions_of(op, real, floats_to(output), input, output, scale);
  scale = cast(scale, real);
  if (op.method == Method::nearest) return {int64(inside(nearest_indices(positions, op.rounding)))};
  Wire places;
  Wire weights;
  if (op.method == Method::area) {
    const Wire begin = unsqueeze(floats_to(cast(output, real)), {1}) * scale;
    places = floor(begin) + floats_to(ceil(scale) + 1);
    weights = maximum(minimum(places + 1, begin + scale) - maximum(places, begin), 0);
  } else if (op.method == Method::gaussian) {
    std::tie(places, weights) = gaussian_weights(op, real, input, output);
  } else {
    const auto [radius, kernel] = kernel_of(op);
    const Wire shrinking = op.antialias_scale != 0        ? scale.scalar(op.antialias_scale)
                           : op.divides && op.factor == 0 ? cast(input / output, real)
                                                          : scale;
    const Wire stretch = op.antialias ? maximum(shrinking, 1) : scale.scalar(1);
    const Wire centres = unsqueeze(positions, {1});
    places = floor(centres - stretch * radius) + 1 + floats_to(ceil(stretch * (2 * radius)));
    const Wire distances = abs(places - centres) / stretch;
    weights = only_where(distances < scale.scalar(radius), kernel(distances));
  }
  if (op.drops_outside) weights = weights * cast(equal(inside(places), places), real);
  return {int64(inside(places)), cast(weights / sum(weights, {1}, true), dtype)};
}

Wire decompose_resize(NodeWriter& node, const ops::Resize& op) {
  Wire x = node[0];
  for (std::int64_t index = 0; index < std::ssize(op.axes); ++index) {
    const int axis = resolve_axis(op.axes[index], x.rank());
    const Dim& input = x.shape()[axis];
    const Dim& output = node.result().shape()[axis];
    const AxisTaps taps =
        input.is_number() && output.is_number()
            ? known_taps(op, x, input.number(), output.number())
            : computed_taps(op, x.dtype(), cast(length_of(x, axis), DType::float32),
                            cast(pick(node[1], 0, index), DType::float32));
    x = take_nonnegative(x, taps.indices, axis);
    if (!taps.weights) continue;
    const Wire weights = unsqueeze(taps.weights, axis_range(2, x.rank() - axis));
    x = sum(x * weights, {axis + 1});
  }
  return x;
}

// True if two resizes of an axis give each output the same weights, up to the rounding of its
// position.
bool have_same_taps(const ops::Resize& a, const ops::Resize& b, std::int64_t input,
                    std::int64_t output) {
  const ops::Resize::Taps first = a.taps(input, output);
  const ops::Resize::Taps second = b.taps(input, output);
  for (std::int64_t place = 0; place < output; ++place) {
    std::map<std::int64_t, double> gaps;
    for (const auto& [taps, sign] : {std::pair(&first, 1), {&second, -1}}) {
      for (std::int64_t at = place * taps->width; at < (place + 1) * taps->width; ++at)
        gaps[taps->indices[at]] += sign * taps->weights[at];
    }
    double total = 0;
    for (const auto& [index, gap] : gaps) total += std::abs(gap);
    if (!(total < 7e-5)) return false;
  }
  return true;
}

// For one axis of each box: the two pixels that each sample lies between, and its weight for the
// second, all as [boxes, samples].
struct Neighbours {
  Wire is_inside;
  Wire before;
  Wire after;
  Wire share;
};

Neighbours neighbours_along(const NodeWriter& node, const ops::CropAndResize& op, int side) {
  const Wire from = slice(node[1], 1, side, side + 1);
  const Wire to = slice(node[1], 1, side + 2, side + 3);
  const Wire last = cast(length_of(node[0], side + 1) - 1, DType::float32);
  const Wire count = int64(pick(node[3], 0, side));
  const Wire gaps = cast(count - 1, DType::float32);
  const Wire step = (to - from) * last / maximum(gaps, 1);
  const Wire place = select(gaps.scalar(0) < gaps, from * last, 0.5 * (from + to) * last) +
                     cast(arange(count), DType::float32) * step;
  const Wire within = clamped(place, last.scalar(0), last);
  const Wire before = floor(op.takes_nearest ? within + 0.5 : within);
  return {equal(within, place), int64(before), int64(ceil(within)), within - before};
}

Wire decompose_crop(NodeWriter& node, const ops::CropAndResize& op) {
  const Neighbours rows = neighbours_along(node, op, 0);
  const Neighbours columns = neighbours_along(node, op, 1);
  const Wire pixels = merge_axes(node[0], 0, 3);
  const Wire first_rows = unsqueeze(int64(node[2]), {1}) * length_of(node[0], 1);
  const auto at = [&](Wire row, Wire column) {
    return take_nonnegative(pixels, unsqueeze((first_rows + row) * length_of(node[0], 2), {2}) +
                                        unsqueeze(column, {1}));
  };
  const auto blend = [](Wire a, Wire b, Wire share) { return a + (b - a) * share; };
  const auto along = [&](Wire row) {
    return blend(at(row, columns.before), at(row, columns.after), unsqueeze(columns.share, {1, 3}));
  };
  const Wire y = op.takes_nearest
                     ? at(rows.before, columns.before)
                     : blend(along(rows.before), along(rows.after), unsqueeze(rows.share, {2, 3}));
  return select(unsqueeze(rows.is_inside, {2, 3}) & unsqueeze(columns.is_inside, {1, 3}), y,
                y.scalar(op.outside));
}

}  // namespace

std::optional<std::int64_t> whole_factor(const NodeWriter& node, std::int64_t axis) {
  const Dim& input = node[0].shape()[axis];
  const Dim& output = node.result().shape()[axis];
  if (input == 0) return std::nullopt;
  const Dim factor = input.is_number() && output.is_number() ? output.number() / input.number()
                                                             : exact_div(output, input);
  if (!factor.is_number() || factor * input != output) return std::nullopt;
  return factor.number();
}

bool resizes_identically(const NodeWriter& node, const ops::Resize& op, const ops::Resize& other) {
  const auto sizes_for = [](const Dim& size) {
    return size.is_number() ? Axes{size.number()} : Axes{1, 2, 3, 5, 8, 13, 24, 41};
  };
  for (const std::int64_t axis : op.axes) {
    const Dim& output = node.result().shape()[axis];
    const bool is_fixed = node[0].shape()[axis].is_number() && output.is_number();
    const std::optional<std::int64_t> whole = whole_factor(node, axis);
    // These settings matter only at some ratios of sizes, which the few sizes tried below could
    // miss.
    const bool may_differ =
        op.antialias != other.antialias || op.table_steps != other.table_steps ||
        (op.method == Method::nearest &&
         (op.divides != other.divides || op.grid != other.grid || op.rounding != other.rounding));
    if (may_differ && !is_fixed && !whole) return false;
    const double factor = whole ? static_cast<double>(*whole) : op.factor;
    for (const std::int64_t input : sizes_for(node[0].shape()[axis])) {
      const Axes scaled{static_cast<std::int64_t>(static_cast<double>(input) * factor)};
      for (const std::int64_t size : factor != 0 && !is_fixed ? scaled : sizes_for(output)) {
        if (size > 0 && !have_same_taps(op, other, input, size)) return false;
      }
    }
  }
  return true;
}

Wire resize_channels_first(const NodeWriter& node, ops::Resize op) {
  const int rank = node[0].rank();
  for (std::int64_t& axis : op.axes) axis = resolve_axis(axis, rank) + 1;
  if (op.axes.empty() || std::ranges::min(op.axes) != 2 || std::ranges::max(op.axes) == rank)
    return {};
  return channels_last(emit(op, {channels_first(node[0], rank), node[1]}), rank);
}

bool resizes_only_spatial_axes(const NodeWriter& node, const ops::Resize& op) {
  return std::ranges::all_of(resolved_axes(op.axes, node[0].rank()),
                             [](std::int64_t axis) { return axis >= 2; });
}

std::vector<Size> resized_sizes(const NodeWriter& node, const ops::Resize& op, int first_axis) {
  std::vector<Size> sizes;
  for (int axis = first_axis; axis < node[0].rank(); ++axis)
    sizes.emplace_back(size_of(node[0], axis));
  for (std::int64_t index = 0; const std::int64_t axis : resolved_axes(op.axes, node[0].rank()))
    sizes[axis - first_axis] = entry(node[1], index++);
  return sizes;
}

void add_resize_decompositions(TranslationTable& table) {
  table.add_each(decompose_resize, decompose_crop);
}

}  // namespace netlift::write
