#pragma once

#include <cstdint>

#include "backends/cpu/kernels/windows.h"

namespace netlift::kernels {

enum class Pooling : std::uint8_t {
  /// A window that holds a NaN gives NaN.
  max,
  /// NaN is ignored, and the result is at least the lowest finite number.
  max_of_numbers,
  /// The same, and the padding counts as zeros.
  max_of_numbers_with_padding,
  mean,
  /// The divisor counts the padding that the window covers.
  mean_with_padding,
};

/// Pools a range of `windows.lines()`.
void pool_lines(Pooling pooling, const Windows& windows, const float* input, float* output,
                Range lines);

}  // namespace netlift::kernels
