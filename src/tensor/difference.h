#pragma once

#include <cstdint>

#include "netlift/tensor.h"

namespace netlift {

/// How far a tensor is from the one that was expected.
struct Difference {
  /// Infinite if a NaN or an infinity has no match.
  double largest_error = 0;
  /// `largest_error` divided by the largest finite expected magnitude.
  double share = 0;
  /// The flat index of the element with the largest error.
  std::int64_t worst = 0;
  /// True for integers and bools, which must be equal.
  bool is_exact = false;

  bool is_within(double tolerance) const { return share <= (is_exact ? 0 : tolerance); }
};

/// `expected` must have as many elements as `actual`, but may have another dtype.
Difference difference(const Tensor& actual, const Tensor& expected);

}  // namespace netlift
