#include "backends/cpu/kernels/pooling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/pooling.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

// The part of one window that lies on the input.
struct Patch {
  std::int64_t offset;
  std::array<std::int64_t, 3> sizes;
  std::array<std::int64_t, 3> steps;
  // What the sum or the maximum starts from, and what a sum is divided by.
  float start = 0;
  float divisor = 1;
};

// Several vectors of channels share the loops over the window, which are short.
template <Pooling pooling, int vectors>
HWY_INLINE void pool_channels(const Patch& patch, const float* input, float* output,
                              std::int64_t count) {
  Vector totals[vectors];
  NETLIFT_UNROLL for (Vector& total : totals) total = splat(patch.start);
  for (std::int64_t z = 0; z < patch.sizes[0]; ++z) {
    for (std::int64_t y = 0; y < patch.sizes[1]; ++y) {
      std::int64_t at = patch.offset + z * patch.steps[0] + y * patch.steps[1];
      for (std::int64_t x = 0; x < patch.sizes[2]; ++x, at += patch.steps[2]) {
        NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
          const Vector value = load(input + at + v * lanes, count);
          totals[v] = pooling == Pooling::mean  ? totals[v] + value
                      : pooling == Pooling::max ? maximum(totals[v], value)
                                                : at_least(totals[v], value);
        }
      }
    }
  }
  NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
    store(pooling == Pooling::mean ? totals[v] / splat(patch.divisor) : totals[v],
          output + v * lanes, count);
  }
}

template <Pooling pooling>
void pool_patch(const Patch& patch, const float* input, float* output, std::int64_t channels) {
  std::int64_t at = 0;
  for (; at + 4 * lanes <= channels; at += 4 * lanes) {
    pool_channels<pooling, 4>(patch, input + at, output + at, lanes);
  }
  for (; at < channels; at += lanes) {
    pool_channels<pooling, 1>(patch, input + at, output + at, channels - at);
  }
}

float divisor_along(Pooling pooling, const WindowGeometry& geometry, std::int64_t position) {
  const Range counted = pooling == Pooling::mean_with_padding
                            ? Range{-geometry.before, geometry.input + geometry.after}
                            : Range{0, geometry.input};
  return static_cast<float>(taps_within(geometry, position, counted).size());
}

}  // namespace

void pool_range(Pooling pooling, const Windows& windows, const float* input, float* output,
                Range lines) {
  const auto& [depth, height, across] = windows.axes;
  const std::int64_t channels = windows.channels;
  Patch patch{.steps = {depth.dilation * height.input * across.input * channels,
                        height.dilation * across.input * channels, across.dilation * channels}};
  for (std::int64_t index = lines.begin; index < lines.end; ++index) {
    const Windows::Line line = windows.line(index);
    const Range z_taps = real_taps(depth, line.z);
    const Range y_taps = real_taps(height, line.y);
    const std::int64_t line_offset = windows.source_offset(line, z_taps.begin, y_taps.begin);
    const float area =
        divisor_along(pooling, depth, line.z) * divisor_along(pooling, height, line.y);
    for (std::int64_t x = 0; x < across.output; ++x) {
      const Range x_taps = real_taps(across, x);
      patch.offset = line_offset + across.source(x, x_taps.begin) * channels;
      patch.sizes = {z_taps.size(), y_taps.size(), x_taps.size()};
      float* pixel = output + (index * across.output + x) * channels;
      if (pooling == Pooling::max) {
        patch.start = -infinity;
        pool_patch<Pooling::max>(patch, input, pixel, channels);
      } else if (pooling == Pooling::mean || pooling == Pooling::mean_with_padding) {
        patch.divisor = area * divisor_along(pooling, across, x);
        pool_patch<Pooling::mean>(patch, input, pixel, channels);
      } else {
        const bool holds_zeros = pooling == Pooling::max_of_numbers_with_padding &&
                                 z_taps.size() * y_taps.size() * x_taps.size() < windows.taps();
        patch.start = holds_zeros ? 0 : std::numeric_limits<float>::lowest();
        pool_patch<Pooling::max_of_numbers>(patch, input, pixel, channels);
      }
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(pool_range);

void pool_lines(Pooling pooling, const Windows& windows, const float* input, float* output,
                Range lines) {
  HWY_DYNAMIC_DISPATCH(pool_range)(pooling, windows, input, output, lines);
}

}  // namespace netlift::kernels
#endif
