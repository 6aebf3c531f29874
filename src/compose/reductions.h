#pragma once

#include <cstdint>
#include <vector>

#include "compose/wire.h"

namespace netlift {

using Reduction = ops::Reduce::Kind;

inline Wire sum(Wire x, const Axes& axes, bool keeps_axes = false) {
  return reduce(Reduction::sum, x, axes, keeps_axes);
}
inline Wire mean(Wire x, const Axes& axes, bool keeps_axes = false) {
  return reduce(Reduction::mean, x, axes, keeps_axes);
}
/// Reduces over every axis, to a scalar.
inline Wire reduce_all(Reduction kind, Wire x) { return reduce(kind, x, axis_range(0, x.rank())); }

/// The mean of the squared distances from the mean.
Wire variance(Wire x, const Axes& axes, bool keeps_axes = false);
/// log(sum(exp(x))), without overflow.
Wire log_sum_exp(Wire x, const Axes& axes, bool keeps_axes);
/// The p-norm of real numbers. Order 0 counts the elements that are not zero.
Wire vector_norm(Wire x, double order, const Axes& axes, bool keeps_axes);
/// Argmax or argmin: the int64 index of the first largest or smallest element. The axis is kept,
/// with size 1.
Wire index_of_extreme(Wire x, std::int64_t axis, bool largest);

Wire softmax(Wire x, std::int64_t axis);
Wire log_softmax(Wire x, std::int64_t axis);
Wire cumulative_sum(Wire x, std::int64_t axis);

/// Applies a binary function to the tensors from left to right, as in ((a + b) + c) + d.
Wire combine(BinaryFunction function, const std::vector<Wire>& parts);

}  // namespace netlift
