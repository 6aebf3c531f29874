#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/cpu/kernels/range.h"
#include "tensor/extents.h"
#include "tensor/window_geometry.h"

namespace netlift::kernels {

/// A window that slides over [batch, depth, height, width, channels]. An image with fewer spatial
/// axes has leading ones of size 1.
struct Windows {
  static constexpr WindowGeometry absent{
      .input = 1, .kernel = 1, .stride = 1, .dilation = 1, .before = 0, .after = 0, .output = 1};

  std::int64_t batch = 1;
  std::array<WindowGeometry, 3> axes{absent, absent, absent};
  std::int64_t channels = 1;

  std::int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  /// A line is one row of an image: all the pixels along the last spatial axis. This is the number
  /// of lines in the output.
  std::int64_t lines() const { return batch * axes[0].output * axes[1].output; }

  struct Line {
    std::int64_t image;
    std::int64_t z;
    std::int64_t y;
  };
  Line line(std::int64_t index) const {
    return {index / axes[1].output / axes[0].output, index / axes[1].output % axes[0].output,
            index % axes[1].output};
  }

  /// The offset of the input line that an output line reads with these taps of the depth and the
  /// height. A tap is one position within the window.
  std::int64_t source_offset(const Line& line, std::int64_t z_tap, std::int64_t y_tap) const {
    const std::int64_t plane = line.image * axes[0].input + axes[0].source(line.z, z_tap);
    return (plane * axes[1].input + axes[1].source(line.y, y_tap)) * axes[2].input * channels;
  }
};

/// The taps of the window at `position` that fall on `indices` of the input.
inline Range taps_within(const WindowGeometry& geometry, std::int64_t position, Range indices) {
  const auto first_tap_from = [&](std::int64_t index) {
    const std::int64_t distance = index - geometry.source(position, 0);
    return std::clamp<std::int64_t>(
        geometry.dilation == 1 ? distance : ceil_div(distance, geometry.dilation), 0,
        geometry.kernel);
  };
  return {first_tap_from(indices.begin), first_tap_from(indices.end)};
}

/// The taps that do not fall on padding.
inline Range real_taps(const WindowGeometry& geometry, std::int64_t position) {
  return taps_within(geometry, position, {0, geometry.input});
}

}  // namespace netlift::kernels
