#include "backends/cpu/steps/launch.h"

#include <utility>

#include "base/allocate.h"
#include "tensor/extents.h"

namespace netlift::cpu {

kernels::Range Slicing::Reach::floats(kernels::Range slices) const {
  const auto line_under = [&](std::int64_t slice, std::int64_t tap) {
    const std::int64_t source = geometry.source(slice % geometry.output, tap);
    return slice / geometry.output * geometry.input +
           std::clamp<std::int64_t>(source, 0, geometry.input - 1);
  };
  return {line_under(slices.begin, 0) * line,
          (line_under(slices.end - 1, geometry.kernel - 1) + 1) * line};
}

std::int64_t Scratch::reserve(std::int64_t floats) {
  constexpr std::int64_t line_floats = cache_line / sizeof(float);
  check_limits(DType::float32, std::array{floats});
  return std::exchange(floats_, floats_ + ceil_div(floats, line_floats) * line_floats);
}

}  // namespace netlift::cpu
