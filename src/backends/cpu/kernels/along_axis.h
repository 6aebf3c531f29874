#pragma once

#include <cstdint>

#include "backends/cpu/kernels/range.h"
#include "tensor/extents.h"

// Kernels that work along the middle axis of [outer, length, inner]. If inner is 1 a vector runs
// along that axis, and otherwise across it.

namespace netlift::kernels {

/// A unit of work is a bundle: this many neighbouring lines along the axis, or fewer at the end.
inline constexpr std::int64_t bundle_width = 16;

inline std::int64_t bundle_count(const AxisSplit& shape) {
  return shape.outer * ceil_div(shape.inner, bundle_width);
}

enum class Reduction : std::uint8_t { sum, mean, min, max };

/// Writes [outer, inner]. NaN wins a minimum or a maximum.
void reduce(Reduction reduction, const AxisSplit& shape, const float* input, float* output,
            Range bundles);

/// The softmax, or its logarithm.
void softmax(bool is_log, const AxisSplit& shape, const float* input, float* output, Range bundles);

}  // namespace netlift::kernels
