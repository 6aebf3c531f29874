#pragma once

#include <cstdint>

#include "backends/cpu/kernels/windows.h"
#include "tensor/elementwise.h"

namespace netlift::kernels {

/// The largest window that `convolve_depthwise` takes, whose addresses it keeps on the stack.
inline constexpr std::int64_t most_depthwise_taps = 1024;

struct DepthwiseOperands {
  const float* input;
  /// If this is not 0, the input is a ring buffer of this many floats, a whole number of lines.
  std::int64_t ring;
  /// [size..., channels]
  const float* weights;
  /// [channels], or null for none.
  const float* bias;
  /// [channels] of zeros, which are read in place of padding.
  const float* zeros;
  float* output;
  Activation activation;
};

/// Convolves each channel with its own filter, for a range of `windows.lines()`.
void convolve_depthwise(const Windows& windows, const DepthwiseOperands& operands, Range lines);

}  // namespace netlift::kernels
