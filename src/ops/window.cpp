#include "ops/window.h"

#include <algorithm>

#include "base/fail.h"
#include "tensor/extents.h"

namespace netlift::ops {
namespace {

// Keeps every product of a size, a stride and a dilation far from overflow.
constexpr std::int64_t largest_setting = 1 << 24;

void check_list(std::span<const std::int64_t> list, std::size_t count, std::int64_t minimum,
                std::string_view what) {
  require(list.empty() || list.size() == count, "expected ", count, " ", what, " but found ", list);
  for (const std::int64_t value : list) {
    require(value >= minimum && value <= largest_setting, "the ", what, " ", list,
            " must lie between ", minimum, " and ", largest_setting);
  }
}

Dim output_size(const Window& window, int axis, const Dim& input, std::int64_t kernel) {
  const std::int64_t stride = window.stride(axis);
  if (window.padding != Padding::given) return ceil_div(input, stride);
  const std::int64_t dilated_kernel = (kernel - 1) * window.dilation(axis) + 1;
  const Dim slack = input + (window.pad_before(axis) + window.pad_after(axis) - dilated_kernel);
  const Dim output = (window.rounds_up ? ceil_div(slack, stride) : floor_div(slack, stride)) + 1;
  if (!input.is_number()) return window.rounds_up && stride > 1 ? Dim::unknown() : output;
  if (window.takes_short_input && input != 0 && slack.number() < 0 && slack.number() > -stride)
    return 1;
  require(output.number() > 0 || (input == 0 && output == 0), "a window that spans ",
          dilated_kernel, " does not fit an input of size ", input);
  const bool starts_in_padding =
      (output.number() - 1) * stride >= input.number() + window.pad_before(axis);
  return window.rounds_up && starts_in_padding ? output - 1 : output;
}

}  // namespace

void Window::check(std::span<const std::int64_t> kernel) const {
  check_list(kernel, kernel.size(), 1, "window sizes");
  check_list(strides, kernel.size(), 1, "strides");
  check_list(dilations, kernel.size(), 1, "dilations");
  check_list(before, kernel.size(), 0, "paddings");
  check_list(after, kernel.size(), 0, "paddings");
}

Shape Window::output_shape(const Shape& input, std::span<const std::int64_t> kernel) const {
  check(kernel);
  std::vector<Dim> output;
  output.reserve(kernel.size());
  for (int axis = 0; axis < std::ssize(kernel); ++axis) {
    output.push_back(output_size(*this, axis, input[axis], kernel[axis]));
  }
  return output;
}

WindowGeometry Window::geometry(int axis, std::int64_t input, std::int64_t kernel) const {
  WindowGeometry geometry{input,
                          kernel,
                          stride(axis),
                          dilation(axis),
                          pad_before(axis),
                          pad_after(axis),
                          output_size(*this, axis, input, kernel).number()};
  if (padding != Padding::given) {
    const std::int64_t reached =
        (geometry.output - 1) * geometry.stride + (kernel - 1) * geometry.dilation + 1;
    const std::int64_t total = std::max<std::int64_t>(reached - input, 0);
    geometry.before = padding == Padding::same ? total / 2 : total - total / 2;
    geometry.after = total - geometry.before;
  }
  return geometry;
}

}  // namespace netlift::ops
