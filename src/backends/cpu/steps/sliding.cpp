#include "runtime/steps/sliding.h"

#include "base/fail.h"

namespace netlift::runtime {

std::optional<kernels::Windows> windows_over(
    const Sizes& input, const std::function<WindowGeometry(int axis)>& geometry) {
  kernels::Windows windows{.batch = input.front(), .channels = input.back()};
  const int spatial_axes = static_cast<int>(input.size()) - 2;
  const int absent_axes = static_cast<int>(windows.axes.size()) - spatial_axes;
  if (absent_axes < 0) return std::nullopt;
  for (int axis = 0; axis < spatial_axes; ++axis) windows.axes[absent_axes + axis] = geometry(axis);
  return windows;
}

std::optional<kernels::Windows> windows_over(const Sizes& input, const ops::Window& window,
                                             const Sizes& kernel) {
  return windows_over(
      input, [&](int axis) { return window.geometry(axis, input[axis + 1], kernel[axis]); });
}

Step sliding_step(std::string_view name, const Node& node, const kernels::Windows& windows,
                  int spatial_axes) {
  Step step{.kernel = std::string(name), .nodes = {&node}};
  std::string_view separator = " ";
  for (const WindowGeometry& geometry : std::span(windows.axes).last(spatial_axes)) {
    step.kernel += text(std::exchange(separator, "x"), geometry.kernel);
  }
  const WindowGeometry& across = windows.axes.back();
  step.sizes = {{"lines", windows.lines()},    {"width", across.output},
                {"taps", windows.taps()},      {"across", across.kernel},
                {"stride", across.stride},     {"dilation", across.dilation},
                {"channels", windows.channels}};
  return step;
}

std::optional<Slicing> by_lines(const kernels::Windows& windows, Value input) {
  const auto& [depth, height, width] = windows.axes;
  if (depth.input != 1 || depth.output != 1) return std::nullopt;
  return Slicing{.count = windows.lines(),
                 .reaches = {{input, width.input * windows.channels, height}}};
}

}  // namespace netlift::runtime
