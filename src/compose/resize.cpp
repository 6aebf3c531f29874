#include "compose/resize.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace netlift {
namespace {

Wire scaled_size(Wire x, std::int64_t axis, double factor) {
  require(factor > 0, "the scale ", factor, " must be positive");
  const Wire size = size_of(x, axis);
  if (factor == std::floor(factor)) return size * factor;
  // Paddle 3 keeps a factor as a double, and multiplies in that.
  const DType precision = factor == static_cast<float>(factor) ? DType::float32 : DType::float64;
  return cast(cast(size, precision) * factor, DType::int64);
}

}  // namespace

Wire scaled_sizes(Wire x, const ops::Resize& resize, const std::vector<double>& factors) {
  std::vector<Size> sizes(factors.size());
  for (std::size_t i = 0; i < factors.size(); ++i)
    sizes[i] = scaled_size(x, resize.axes[i], factors[i]);
  return size_list(x, sizes);
}

Wire resize_by(Wire x, const ops::Resize& resize, const std::vector<double>& factors) {
  // For whole factors, stepping by the ratio of the sizes is the same.
  if (std::ranges::all_of(factors, [](double factor) { return factor == std::floor(factor); }))
    return emit(resize, {x, scaled_sizes(x, resize, factors)});
  for (std::size_t i = 0; i < factors.size(); ++i) {
    ops::Resize along = resize;
    along.axes = {resize.axes[i]};
    along.factor = factors[i];
    x = emit(along, {x, scaled_size(x, resize.axes[i], factors[i])});
  }
  return x;
}

Wire adaptive_pool_axis(Wire x, std::int64_t axis, std::int64_t count, ops::Reduce::Kind kind) {
  // Each window takes a few nodes, so a file must not be able to ask for any number of them.
  constexpr std::int64_t most_windows = 4096;
  require(count >= 1 && count <= most_windows, ErrorKind::unsupported, "cannot pool to a size of ",
          count);
  const Wire size = size_of(x, axis);
  const auto bound = [&](std::int64_t index, std::int64_t rounding) {
    return (size * x.integers({index}) + x.integers({rounding})) / x.integers({count});
  };
  std::vector<Wire> windows(count);
  for (std::int64_t i = 0; i < count; ++i) {
    windows[i] = reduce(kind, slice(x, axis, bound(i, 0), bound(i + 1, count - 1)), {axis}, true);
  }
  return concat(windows, axis);
}

}  // namespace netlift
