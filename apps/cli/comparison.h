#pragma once

#include <string>

#include "netlift/tensor.h"

namespace netlift::cli {

/// What `check` reports of one tensor.
struct Comparison {
  /// Infinite if the shapes differ, or if a NaN or an infinity has no match.
  double largest_error = 0;
  /// That error as a share of the largest finite expected value.
  double share = 0;
  bool is_within_tolerance = true;
  /// Where the largest error is, and the two values there.
  std::string detail;
};

/// Integers must be equal. `expected` may have any dtype, and may lack a batch axis of 1.
Comparison compare(const Tensor& actual, const Tensor& expected, double tolerance);

}  // namespace netlift::cli
