#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "netlift/tensor.h"

namespace netlift::train {

/// (x - mean) / deviation for each column. With no columns it does nothing.
struct Scaling {
  /// Measures some examples of a float32 tensor, taken as rows of `columns`. A column that never
  /// changes keeps its scale. With `shares_deviation` the columns keep their proportions.
  static Scaling of(const Tensor& values, std::span<const std::int64_t> examples,
                    std::int64_t columns, bool shares_deviation);

  /// Scales whole rows in place.
  void apply(float* values, std::int64_t size) const;

  std::vector<float> means;
  std::vector<float> deviations;
};

}  // namespace netlift::train
