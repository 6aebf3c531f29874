#pragma once

#include <cstdint>
#include <vector>

#include "backends/cpu/kernels/range.h"
#include "tensor/extents.h"

namespace netlift::kernels {

/// Resamples the middle axis of [outer, length, inner]. Output i is the sum over t < width of
/// `weights[i * width + t]` times input `indices[i * width + t]`.
struct Resampling {
  AxisSplit input;
  std::int64_t output_length;
  std::int64_t width;
  std::vector<std::int64_t> indices;
  std::vector<float> weights;

  /// The output's rows of `inner` floats.
  std::int64_t rows() const { return input.outer * output_length; }
};

void resample(const Resampling& resampling, const float* input, float* output, Range rows);

}  // namespace netlift::kernels
