#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "compose/wire.h"
#include "ops/gather_nd.h"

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
/// The p-norm of real or complex numbers. Order 0 counts the elements that are not zero.
Wire vector_norm(Wire x, double order, const Axes& axes, bool keeps_axes);
/// Argmax or argmin: the int64 index of the first largest or smallest element. The axis is kept,
/// with size 1.
Wire index_of_extreme(Wire x, std::int64_t axis, bool largest);

/// x / sqrt(max(sum(x^2), min_square_sum)).
Wire l2_normalize(Wire x, const Axes& axes, double min_square_sum);
/// For each of `count` bins, the sum of the weights whose index names that bin. `indices` is a
/// list. Without weights, each index counts as an int64 1.
Wire bincount(Wire indices, Wire count, Wire weights = {});

/// TensorFlow's unsorted segment reduction. The result has `count` rows that start as the scalar
/// `initial`, and each row of `data` is combined into the one that its id names. A row with a
/// negative id is dropped. The ids may have several axes, which are the first of `data`.
Wire reduce_segments(ops::ScatterND::Update update, Wire data, Wire ids, Wire count, Wire initial);

/// How many of the ids name each segment, as int64 [count, 1, ...] with `rank` axes.
Wire segment_sizes(Wire ids, Wire count, int rank);

/// x in order along an axis, and the int64 index that each element came from. The sort is stable,
/// and NaN counts as the largest value.
std::pair<Wire, Wire> sort_along(Wire x, std::int64_t axis, bool is_descending = false);
inline Wire argsort(Wire x, std::int64_t axis, bool is_descending = false) {
  return sort_along(x, axis, is_descending).second;
}

Wire softmax(Wire x, std::int64_t axis);
Wire log_softmax(Wire x, std::int64_t axis);
Wire cumulative_sum(Wire x, std::int64_t axis);

/// Applies a binary function to the tensors from left to right, as in ((a + b) + c) + d.
Wire combine(BinaryFunction function, const std::vector<Wire>& parts);

}  // namespace netlift
