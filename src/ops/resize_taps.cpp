#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/budget.h"
#include "ops/resize.h"

namespace netlift::ops {
namespace {

using Method = Resize::Method;
using Grid = Resize::Grid;

// Positions are float32, as in the frameworks: rounding there decides which neighbour is nearest.
float scale_of(Grid grid, std::int64_t input, std::int64_t output) {
  if (grid != Grid::align_corners) return static_cast<float>(input) / static_cast<float>(output);
  return output > 1 ? static_cast<float>(input - 1) / static_cast<float>(output - 1) : 0;
}

double position_of(Grid grid, std::int64_t index, float scale) {
  const float offset = grid == Grid::half_pixel || grid == Grid::half_pixel_or_first ? 0.5F : 0.0F;
  const float scaled = (static_cast<float>(index) + offset) * scale;
  return static_cast<double>(scaled) - offset;
}

// Each step rounds as it does in ONNX Runtime.
float divided_position(const Resize& op, std::int64_t index, std::int64_t input,
                       std::int64_t output) {
  const auto place = static_cast<float>(index);
  if (op.factor == 0 && input == output) return place;
  if (op.grid == Grid::align_corners) {
    return output > 1 ? place * static_cast<float>(input - 1) / static_cast<float>(output - 1) : 0;
  }
  const float offset = op.grid == Grid::asymmetric ? 0.0F : 0.5F;
  const float factor = op.factor != 0 ? static_cast<float>(op.factor)
                                      : static_cast<float>(output) / static_cast<float>(input);
  if (op.shift == 0) return (place + offset) / factor - offset;
  return static_cast<float>(op.shift + (place + offset) / static_cast<double>(factor) - offset);
}

double snapped_to_tie(double position) {
  const double tie = std::floor(position) + 0.5;
  return std::abs(position - tie) <= 1e-6 ? tie : position;
}

double nearest_to(double position, Resize::Rounding rounding) {
  switch (rounding) {
    case Resize::Rounding::half_up: return std::floor(position + 0.5);
    case Resize::Rounding::half_down: return std::ceil(position - 0.5);
    case Resize::Rounding::down: return std::floor(position);
    default: return std::ceil(position);
  }
}

double radius_of(Method method) {
  switch (method) {
    case Method::gaussian: return 1.5;
    case Method::cubic:
    case Method::mitchell: return 2;
    case Method::lanczos3: return 3;
    case Method::lanczos5: return 5;
    default: return 1;
  }
}

// The two-parameter cubics of Mitchell and Netravali. Keys's kernel has b = 0.
double cubic(double x, double b, double c) {
  if (x < 1) return (((12 - 9 * b - 6 * c) * x + (12 * b + 6 * c - 18)) * x * x + 6 - 2 * b) / 6;
  return ((((-b - 6 * c) * x + 6 * b + 30 * c) * x - 12 * b - 48 * c) * x + 8 * b + 24 * c) / 6;
}

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double weight_at(const Resize& op, double distance) {
  const double radius = radius_of(op.method);
  if (distance >= radius) return 0;
  switch (op.method) {
    case Method::cubic: return cubic(distance, 0, -op.cubic_slope);
    case Method::mitchell: return cubic(distance, 1.0 / 3, 1.0 / 3);
    case Method::gaussian: return std::exp(-2 * distance * distance);  // Its deviation is 1/2.
    case Method::lanczos3:
    case Method::lanczos5: return sinc(distance) * sinc(distance / radius);
    default: return 1 - distance;
  }
}

// Appends the taps of one output: inputs `first` to `last`, with weights normalised to sum to 1.
// Every output has `taps.width` taps. Surplus taps repeat the last input and share its weight. They
// cannot simply read on with a weight of 0, since 0 times a NaN outside the window is still NaN.
template <class WeightOf>
void append(Resize::Taps& taps, const Resize& op, std::int64_t input_size, double first,
            double last, WeightOf weight_of) {
  last = std::max(first, last);
  const double copies_of_last = std::max(1.0, first + static_cast<double>(taps.width) - last);
  double total = 0;
  for (std::int64_t tap = 0; tap < taps.width; ++tap) {
    const double place = std::min(first + static_cast<double>(tap), last);
    const auto index = static_cast<std::int64_t>(place);
    taps.indices.push_back(std::clamp<std::int64_t>(index, 0, input_size - 1));
    const bool is_dropped = op.drops_outside && taps.indices.back() != index && taps.width > 1;
    const double weight = is_dropped ? 0 : weight_of(place);
    total += taps.weights.emplace_back(place == last ? weight / copies_of_last : weight);
  }
  for (double& weight : std::span(taps.weights).last(taps.width)) weight /= total;
}

// The Gaussian is cut off at 1% of its peak, so the last bit of a distance decides whether
// a tap counts. Only TensorFlow has this kernel, and each step here rounds as it does there.
Resize::Taps gaussian_taps(const Resize& op, std::int64_t input_size, std::int64_t output_size) {
  const float scale = 1 / (static_cast<float>(output_size) / static_cast<float>(input_size));
  const float stretch = op.antialias ? std::max(1.0F, scale) : 1;
  const float reach = static_cast<float>(radius_of(op.method)) * stretch;
  Resize::Taps taps{static_cast<std::int64_t>(2 * reach) + 2};
  for (std::int64_t i = 0; i < output_size; ++i) {
    const float center = (static_cast<float>(i) + 0.5F) * scale;
    append(taps, op, input_size, std::ceil(center - reach - 0.5F),
           std::floor(center + reach - 0.5F), [&](double index) {
             return weight_at(
                 op, std::abs((static_cast<float>(index) + 0.5F - center) * (1 / stretch)));
           });
  }
  return taps;
}

}  // namespace

Resize::Taps Resize::taps(std::int64_t input_size, std::int64_t output_size) const {
  // The runtime builds this table before it allocates the output, so no limit has checked the size.
  constexpr double tap_bytes = sizeof(std::int64_t) + sizeof(double);
  const double min_bytes = std::min(static_cast<double>(output_size) * tap_bytes, 0x1p63);
  Budget::check(&Limits::tensor, static_cast<std::uint64_t>(min_bytes),
                "the size of a resize's table of taps");
  if (method == Method::gaussian && output_size > 0)
    return gaussian_taps(*this, input_size, output_size);
  const float scale =
      factor != 0 ? static_cast<float>(1 / factor) : scale_of(grid, input_size, output_size);
  const double shrinking = antialias_scale != 0 ? antialias_scale
                           : divides && factor == 0
                               ? scale_of(Grid::half_pixel, input_size, output_size)
                               : scale;
  const double stretch = antialias ? std::max(1.0, shrinking) : 1;
  const double reach = radius_of(method) * stretch;
  const double width = method == Method::nearest ? 1
                       : method == Method::area  ? std::ceil(scale) + 1
                                                 : std::ceil(2 * reach);
  Taps result{static_cast<std::int64_t>(width)};
  for (std::int64_t i = 0; i < output_size; ++i) {
    double position = divides ? snapped_to_tie(divided_position(*this, i, input_size, output_size))
                              : position_of(grid, i, scale) + shift;
    if (grid == Grid::half_pixel_or_first && output_size == 1) position = 0;
    if (table_steps > 0) position = std::nearbyint(position * table_steps) / table_steps;
    if (method == Method::nearest) {
      const double nearest = nearest_to(position, rounding);
      append(result, *this, input_size, nearest, nearest, [](double) { return 1.0; });
    } else if (method == Method::area) {
      const double begin = static_cast<double>(i) * scale;
      append(result, *this, input_size, std::floor(begin), std::ceil(begin + scale) - 1,
             [&](double index) {
               return std::max(std::min(index + 1, begin + scale) - std::max(index, begin), 0.0);
             });
    } else {
      append(result, *this, input_size, std::floor(position - reach) + 1,
             std::floor(position + reach),
             [&](double index) { return weight_at(*this, std::abs(index - position) / stretch); });
    }
  }
  return result;
}

}  // namespace netlift::ops
