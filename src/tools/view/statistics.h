#pragma once

#include <array>
#include <cstdint>

#include "netlift/tensor.h"

namespace netlift::viewer {

/// A summary of a tensor's finite values, and the count of the others.
struct Statistics {
  double least = 0;
  double most = 0;
  double mean = 0;
  double deviation = 0;
  std::int64_t zeros = 0;
  std::int64_t not_finite = 0;
  /// Counts in bins of equal width from `least` to `most`.
  std::array<std::int64_t, 32> histogram{};
};

Statistics statistics_of(const Tensor& values);

}  // namespace netlift::viewer
