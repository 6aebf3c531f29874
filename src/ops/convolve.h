#pragma once

#include <array>
#include <optional>

#include "ops/rules.h"
#include "ops/window.h"

// The reference code that Conv and ConvTranspose share. A tap is one spatial position in a kernel.

namespace netlift::ops {

using WindowGeometries = std::array<WindowGeometry, Tensor::max_rank>;

/// Checks x [batch, spatial..., channels] against a kernel, and returns the kernel's spatial sizes.
std::vector<std::int64_t> checked_kernel_size(const Shape& x, const Shape& kernel,
                                              std::int64_t groups);

/// Along one axis, the input index that `tap` multiplies for an output position, if any.
using SourceOf = std::optional<std::int64_t> (*)(const WindowGeometry&, std::int64_t position,
                                                 std::int64_t tap);

/// Sums, for each output, the products of the kernel's taps with the inputs that `source_of` finds.
void convolve(const Tensor& x, const Tensor& kernel, std::int64_t groups,
              const WindowGeometries& geometries, SourceOf source_of, Tensor& y);

}  // namespace netlift::ops
