#include "io/pictures/picture.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "tensor/extents.h"

namespace netlift::io {
namespace {

// One new sample is the weighted sum of the old ones from `first` on.
struct FilterTaps {
  std::int64_t first;
  std::vector<double> weights;
};

double sinc(double x) {
  return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
}

// The filter's radius in pixels, beyond which its weights are zero.
double support_of(Resampling resampling) {
  return resampling == Resampling::bilinear ? 1 : resampling == Resampling::bicubic ? 2 : 3;
}

double weight_at(double distance, Resampling resampling) {
  if (distance >= support_of(resampling)) return 0;
  if (resampling == Resampling::bilinear) return 1 - distance;
  if (resampling == Resampling::lanczos) return sinc(distance) * sinc(distance / 3);
  return distance < 1 ? (1.5 * distance - 2.5) * distance * distance + 1
                      : (((distance - 5) * distance + 8) * distance - 4) * -0.5;
}

// The position is accumulated step by step, as in Pillow, because its rounding error decides
// between two pixels that are equally near.
std::vector<FilterTaps> nearest_taps(std::int64_t length, std::int64_t size) {
  const double step = static_cast<double>(length) / size;
  std::vector<FilterTaps> filters;
  for (double place = step / 2; std::ssize(filters) < size; place += step) {
    filters.push_back({std::min(static_cast<std::int64_t>(place), length - 1), {1}});
  }
  return filters;
}

std::vector<FilterTaps> filter_taps(std::int64_t length, std::int64_t size, Resampling resampling) {
  if (resampling == Resampling::nearest) return nearest_taps(length, size);
  const double step = static_cast<double>(length) / size;
  const double widening = std::max(step, 1.0);
  const double support = support_of(resampling) * widening;
  std::vector<FilterTaps> filters;
  for (std::int64_t index = 0; index < size; ++index) {
    const double centre = (index + 0.5) * step;
    auto& [first, weights] = filters.emplace_back();
    first = std::max<std::int64_t>(std::llround(centre - support), 0);
    const auto end = std::min<std::int64_t>(std::llround(centre + support), length);
    for (std::int64_t old = first; old < end; ++old) {
      weights.push_back(weight_at(std::abs(old - centre + 0.5) / widening, resampling));
    }
    // Pillow keeps 22 binary places of a weight.
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight = std::round(weight / total * 0x1p22) * 0x1p-22;
  }
  return filters;
}

template <class Sample>
Tensor resized_along(const Tensor& pixels, int axis, std::int64_t size, Resampling resampling) {
  const auto [outer, length, inner] = split_at(pixels.shape(), axis);
  if (length == size) return pixels;
  const std::vector<FilterTaps> filters = filter_taps(length, size, resampling);
  std::vector<std::int64_t> shape = pixels.shape();
  shape[axis] = size;
  Tensor result = Tensor::uninitialized(pixels.dtype(), shape);
  const Sample* in = pixels.values<Sample>().data();
  Sample* out = result.values<Sample>().data();
  for (std::int64_t row = 0; row < outer; ++row, in += length * inner) {
    for (const auto& [first, weights] : filters) {
      for (std::int64_t column = 0; column < inner; ++column) {
        double sum = 0.5;
        for (std::int64_t tap = 0; tap < std::ssize(weights); ++tap) {
          sum += weights[tap] * in[(first + tap) * inner + column];
        }
        *out++ =
            static_cast<Sample>(std::clamp<double>(sum, 0, std::numeric_limits<Sample>::max()));
      }
    }
  }
  return result;
}

// RGBA in which each colour is `change(colour, alpha)`.
template <class Sample, class Change>
Tensor recoloured(const Tensor& pixels, const Change& change) {
  Tensor result = pixels.clone();
  const std::span<Sample> samples = result.values<Sample>();
  for (std::size_t index = 0; index < samples.size(); ++index) {
    if (index % 4 != 3) samples[index] = change(samples[index], samples[index | 3U]);
  }
  return result;
}

template <class Sample>
Tensor resized_as(const Tensor& pixels, std::int64_t height, std::int64_t width,
                  Resampling resampling) {
  const auto stretched = [&](const Tensor& source) {
    return resized_along<Sample>(resized_along<Sample>(source, 1, width, resampling), 0, height,
                                 resampling);
  };
  if (pixels.shape()[2] != 4 || resampling == Resampling::nearest) return stretched(pixels);
  // As in Pillow, colours are premultiplied by alpha, so that a transparent pixel's colour does not
  // bleed into its neighbours.
  static constexpr std::int64_t opaque = std::numeric_limits<Sample>::max();
  const Tensor premultiplied =
      recoloured<Sample>(pixels, [](std::int64_t colour, std::int64_t alpha) {
        return (colour * alpha + opaque / 2) / opaque;
      });
  return recoloured<Sample>(stretched(premultiplied), [](std::int64_t colour, std::int64_t alpha) {
    return alpha == 0 ? colour : std::min(colour * opaque / alpha, opaque);
  });
}

}  // namespace

Tensor resized(const Tensor& pixels, std::int64_t height, std::int64_t width,
               Resampling resampling) {
  if (pixels.shape()[0] == height && pixels.shape()[1] == width) return pixels;
  return pixels.dtype() == DType::uint16
             ? resized_as<std::uint16_t>(pixels, height, width, resampling)
             : resized_as<std::uint8_t>(pixels, height, width, resampling);
}

}  // namespace netlift::io
