#pragma once

#include <functional>
#include <initializer_list>
#include <optional>

#include "backends/cpu/kernels/windows.h"
#include "backends/cpu/steps/lowering.h"
#include "ops/window.h"

// What the steps that slide a window share.
namespace netlift::cpu {

/// False if [batch, spatial..., channels] has more spatial axes than the kernels take.
bool has_windows(const Shape& image);

/// The windows over such an image, from the geometry of each spatial axis.
kernels::Windows windows_over(const Sizes& image,
                              const std::function<WindowGeometry(int axis)>& geometry);

/// The same for a window whose sizes are the leading ones of `kernel`.
kernels::Windows windows_over(const Sizes& image, const ops::Window& window, const Sizes& kernel);

/// The windows of an ungrouped convolution's kernel over a large image, for a choice that must hold
/// at every size.
kernels::Windows windows_at_any_size(const ops::Window& window, const Sizes& kernel);

/// Gives the launch the sizes of the windows over an image, and then `more`.
void describe_windows(Launch& launch, const kernels::Windows& windows, const Sizes& image,
                      std::initializer_list<runtime::Size> more = {});

/// The slicing of a step into the lines of its output, unless the windows have a depth.
std::optional<Slicing> by_lines(const kernels::Windows& windows, Value input);

}  // namespace netlift::cpu
