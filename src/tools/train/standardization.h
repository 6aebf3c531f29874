#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "netlift/tensor.h"

namespace netlift::train {

/// (x - mean) / deviation for each column. With no columns it does nothing.
struct Standardization {
  /// Measures some examples of a float32 tensor, read as rows of `columns` values. A constant
  /// column gets a deviation of 1. With `shares_deviation`, all columns get the same one.
  static Standardization of(const Tensor& values, std::span<const std::int64_t> examples,
                            std::int64_t columns, bool shares_deviation);

  /// Scales whole rows in place.
  void apply(float* values, std::int64_t size) const;

  std::vector<float> means;
  std::vector<float> deviations;
};

}  // namespace netlift::train
