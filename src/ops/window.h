#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/shape.h"
#include "tensor/window_geometry.h"

namespace netlift::ops {

enum class Padding : std::uint8_t {
  given,       // Window::before and Window::after.
  same,        // Output size = ceil(input size / stride). Uneven padding has more at the end.
  same_lower,  // Like `same`, but uneven padding has more at the start.
};

/// How a convolution or a pooling slides over the spatial axes of [batch, spatial..., channels].
/// Each list has one entry for each spatial axis; an empty one means 1, or no padding.
struct Window {
  std::vector<std::int64_t> strides;
  std::vector<std::int64_t> dilations;
  Padding padding = Padding::given;
  std::vector<std::int64_t> before;
  std::vector<std::int64_t> after;
  /// Known as ceil mode: a last window that overhangs the padded input counts too, if it starts
  /// before the padding.
  bool rounds_up = false;
  /// An input that falls short of one window by less than a stride still gives one output.
  bool takes_short_input = false;

  std::int64_t stride(int axis) const { return strides.empty() ? 1 : strides[axis]; }
  std::int64_t dilation(int axis) const { return dilations.empty() ? 1 : dilations[axis]; }
  std::int64_t pad_before(int axis) const { return before.empty() ? 0 : before[axis]; }
  std::int64_t pad_after(int axis) const { return after.empty() ? 0 : after[axis]; }

  /// Fails unless the lists suit a kernel of these sizes.
  void check(std::span<const std::int64_t> kernel) const;
  /// The output's spatial sizes. Fails if the window does not fit.
  Shape output_shape(const Shape& input, std::span<const std::int64_t> kernel) const;
  /// One spatial axis with its padding resolved.
  WindowGeometry geometry(int axis, std::int64_t input, std::int64_t kernel) const;
};

}  // namespace netlift::ops
