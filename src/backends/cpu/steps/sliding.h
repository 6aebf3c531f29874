#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "backends/cpu/kernels/windows.h"
#include "ops/window.h"
#include "runtime/lowering.h"

// What the steps that slide a window share.

namespace netlift::runtime {

/// The windows over [batch, spatial..., channels], from the geometry of each spatial axis.
/// Nothing if there are more of those than the kernels take.
std::optional<kernels::Windows> windows_over(
    const Sizes& input, const std::function<WindowGeometry(int axis)>& geometry);

/// The same for a window whose sizes are the leading ones of `kernel`.
std::optional<kernels::Windows> windows_over(const Sizes& input, const ops::Window& window,
                                             const Sizes& kernel);

/// A step for the node, named as "conv 3x3" is, with the sizes of the windows.
Step sliding_step(std::string_view name, const Node& node, const kernels::Windows& windows,
                  int spatial_axes);

/// The slicing of a step into the lines of its output, unless the windows have a depth.
std::optional<Slicing> by_lines(const kernels::Windows& windows, Value input);

}  // namespace netlift::runtime
