#pragma once

#include <array>
#include <cstdint>

#include "netlift/tensor.h"

namespace netlift::report {

/// All but `not_finite` are of the finite values.
struct Statistics {
  double least = 0;
  double most = 0;
  double mean = 0;
  double deviation = 0;
  std::int64_t zeros = 0;
  std::int64_t not_finite = 0;
  /// Counts in equal steps from `least` to `most`.
  std::array<std::int64_t, 32> histogram{};
};

Statistics statistics_of(const Tensor& values);

}  // namespace netlift::report
