#pragma once

#include <cstdint>

#include "compose/wire.h"
#include "read/keras/dialect.h"

// Small formulas that several layers and functions share.

namespace netlift::keras {

using Relation = ops::Compare::Relation;
using Reduction = ops::Reduce::Kind;

inline Wire operator>(Wire x, double limit) {
  return compare(Relation::greater, x, x.scalar(limit));
}
inline Wire operator<(Wire x, double limit) { return compare(Relation::less, x, x.scalar(limit)); }
inline Wire maximum(Wire a, Wire b) { return binary(BinaryFunction::maximum, a, b); }
inline Wire minimum(Wire a, Wire b) { return binary(BinaryFunction::minimum, a, b); }
inline Wire square(Wire x) { return unary(UnaryFunction::square, x); }
inline Wire sqrt(Wire x) { return unary(UnaryFunction::sqrt, x); }
inline Wire sigmoid(Wire x) { return activate({Activation::Kind::sigmoid}, x); }
inline Wire tanh(Wire x) { return activate({Activation::Kind::tanh}, x); }
inline Wire relu(Wire x) { return activate(Activation::relu(), x); }
/// x where the condition holds, and zero elsewhere.
inline Wire only_where(Wire condition, Wire x) { return select(condition, x, x.scalar(0)); }

/// Both masks' conjunction. Either may be absent, and so may the result.
Wire both(Wire a, Wire b);

/// A mask as the factor that it is, in `dtype`. Before 3.15 Keras multiplies by a mask of numbers,
/// and since then it asks only which of them are not zero.
Wire mask_factors(const Dialect& dialect, Wire mask, DType dtype);

/// x times such factors, and zero where they are.
Wire weighted(Wire x, Wire factors);

/// `keras.ops.add`. From 3.7 to 3.15 its TensorFlow backend takes any b that varies along one axis
/// for a bias, and adds it along a's last axis if that has the same size, or else along the second.
Wire keras_add(const Dialect& dialect, Wire a, Wire b);

/// The mean of squared distances from the mean.
Wire variance(Wire x, const Axes& axes, bool keeps_axes);

/// x / sqrt(max(sum(x^2), least_square_sum)).
Wire l2_normalized(Wire x, const Axes& axes, double least_square_sum);

/// A softmax taken over several axes together.
Wire softmax(Wire x, const Axes& axes);

/// log(sum(exp(x))), without overflow.
Wire log_sum_exp(Wire x, const Axes& axes, bool keeps_axes);

/// Each element along the axis `count` times in a row.
Wire repeat_each(Wire x, std::int64_t axis, std::int64_t count);

/// 0, 1, ... short of a count that is one integer, as int64.
Wire count_up_to(Wire count);

/// Whether each integer is each of 0, 1, ... short of `depth`, along a new last axis.
Wire one_hot(Wire indices, std::int64_t depth);

/// x with the axes of size 1 after its own that it needs to have this rank.
Wire with_trailing_axes(Wire x, int rank);

}  // namespace netlift::keras
