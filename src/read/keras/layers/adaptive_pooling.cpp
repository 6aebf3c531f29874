#include "read/keras/layers/adaptive_pooling.h"

namespace netlift::keras {

Wire adaptively_pooled(Wire x, const Sizes& counts, Reduction kind) {
  constexpr std::int64_t most_windows = 4096;
  for (int axis = 1; axis <= std::ssize(counts); ++axis) {
    const std::int64_t count = counts[axis - 1];
    if (count > most_windows) not_supported("it has more than ", most_windows, " windows in a row");
    const Wire size = size_of(x, axis);
    const auto bound = [&](std::int64_t index, std::int64_t rounding) {
      return (size * double(index) + double(rounding)) / double(count);
    };
    std::vector<Wire> windows;
    for (std::int64_t index = 0; index < count; ++index) {
      const Wire window = slice(x, axis, bound(index, 0), bound(index + 1, count - 1));
      windows.push_back(reduce(kind, window, {axis}, true));
    }
    x = concat(windows, axis);
  }
  return x;
}

}  // namespace netlift::keras
