#include "read/onnx/ops/split.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compose/require.h"
#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

// Returns x, with a check that `sizes` add up to its axis: now if they are constant, and otherwise
// in each run.
Wire check_split_sizes(Wire x, std::int64_t axis, Wire sizes) {
  const std::string otherwise =
      text("cannot split ", x.shape(), " into parts of ", sizes.fact().dims());
  if (const std::optional<Axes> fixed = sizes.fact().integers()) {
    const std::int64_t total =
        std::accumulate(fixed->begin(), fixed->end(), std::int64_t{0}, checked_add);
    require(std::ranges::all_of(*fixed, [](std::int64_t size) { return size >= 0; }) &&
                may_equal(x.shape()[axis], total),
            otherwise);
    return x;
  }
  const Wire adds_up = equal(sum(sizes, {0}), size_of(x, axis));
  return with_check(x, adds_up & (sizes >= 0), otherwise);
}

}  // namespace

std::vector<Wire> split_by_sizes(Wire x, std::int64_t axis, Wire sizes) {
  sizes = int64(sizes);
  const std::int64_t count = known_size(sizes.shape()[0]);
  x = check_split_sizes(x, axis, sizes);
  std::vector<Wire> parts;
  Wire begin = x.integers({0});
  for (std::int64_t part = 0; part < count; ++part) {
    const Wire end = begin + slice(sizes, 0, part, part + 1);
    parts.push_back(slice(x, axis, std::exchange(begin, end), end));
  }
  return parts;
}

}  // namespace netlift::onnx
