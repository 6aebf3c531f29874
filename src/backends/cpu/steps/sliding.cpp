#include "backends/cpu/steps/sliding.h"

namespace netlift::cpu {

bool has_windows(const Shape& image) {
  return image.rank() - 2 <= std::ssize(kernels::Windows().axes);
}

kernels::Windows windows_over(const Sizes& image,
                              const std::function<WindowGeometry(int axis)>& geometry) {
  kernels::Windows windows{.batch = image.front(), .channels = image.back()};
  const int spatial_axes = static_cast<int>(image.size()) - 2;
  const int absent_axes = static_cast<int>(windows.axes.size()) - spatial_axes;
  for (int axis = 0; axis < spatial_axes; ++axis) windows.axes[absent_axes + axis] = geometry(axis);
  return windows;
}

kernels::Windows windows_over(const Sizes& image, const ops::Window& window, const Sizes& kernel) {
  return windows_over(
      image, [&](int axis) { return window.geometry(axis, image[axis + 1], kernel[axis]); });
}

kernels::Windows windows_at_any_size(const ops::Window& window, const Sizes& kernel) {
  Sizes image(kernel.size(), std::int64_t{1} << 40);
  image.back() = kernel[kernel.size() - 2];
  return windows_over(image, window, kernel);
}

void describe_windows(Launch& launch, const kernels::Windows& windows, const Sizes& image,
                      std::initializer_list<runtime::Size> more) {
  for (const WindowGeometry& geometry : std::span(windows.axes).last(image.size() - 2)) {
    launch.window.push_back(geometry.kernel);
  }
  const WindowGeometry& across = windows.axes.back();
  launch.sizes = {{Extent::lines, windows.lines()},    {Extent::width, across.output},
                  {Extent::taps, windows.taps()},      {Extent::across, across.kernel},
                  {Extent::stride, across.stride},     {Extent::dilation, across.dilation},
                  {Extent::channels, windows.channels}};
  launch.sizes.insert(launch.sizes.end(), more);
}

std::optional<Slicing> by_lines(const kernels::Windows& windows, Value input) {
  const auto& [depth, height, width] = windows.axes;
  if (depth.input != 1 || depth.output != 1) return std::nullopt;
  return Slicing{.count = windows.lines(),
                 .reaches = {{input, width.input * windows.channels, height}}};
}

}  // namespace netlift::cpu
