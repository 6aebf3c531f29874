#pragma once

#include <cstdint>

#include "backends/cpu/kernels/range.h"
#include "tensor/extents.h"

// Kernels that work along the middle axis of [outer, length, inner]. If inner is 1, a SIMD vector
// holds consecutive elements of one line. Otherwise it holds one element of each of several lines.

namespace netlift::kernels {

/// Threads divide the work into bundles. A bundle is the lines along the axis at this many adjacent
/// inner positions (fewer at the end), which together fill one cache line.
inline constexpr std::int64_t bundle_width = 16;

inline std::int64_t bundle_count(const AxisSplit& shape) {
  return shape.outer * ceil_div(shape.inner, bundle_width);
}

enum class Reduction : std::uint8_t { sum, mean, min, max };

/// Writes [outer, inner]. The minimum or the maximum of a line that holds a NaN is NaN.
void reduce(Reduction reduction, const AxisSplit& shape, const float* input, float* output,
            Range bundles);

/// The softmax, or its logarithm.
void softmax(bool is_log, const AxisSplit& shape, const float* input, float* output, Range bundles);

}  // namespace netlift::kernels
