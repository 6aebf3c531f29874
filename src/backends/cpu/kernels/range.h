#pragma once

#include <algorithm>
#include <cstdint>

namespace netlift::kernels {

/// The indices from `begin` up to `end`. A kernel computes a range of its output, so that threads
/// and fused steps can each take a part.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }

  /// Part `index` of `count` parts that differ in size by at most one, the larger first.
  Range part(std::int64_t index, std::int64_t count) const {
    if (count == 1) return *this;
    const std::int64_t least = size() / count;
    const std::int64_t larger = size() % count;
    const std::int64_t first = begin + index * least + std::min(index, larger);
    return {first, first + least + (index < larger ? 1 : 0)};
  }
};

}  // namespace netlift::kernels
