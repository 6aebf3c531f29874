#pragma once

#include <cstdint>
#include <utility>

#include "compose/coordinates.h"
#include "ops/gather_nd.h"
#include "compose/require.h"
#include "read/keras/layers/arithmetic.h"

// The vocabulary in which the functions on tensors are composed.

namespace netlift::keras::functions {

using keras::operator<;
using keras::operator>;
using ops::diagonal_numbers;
using ops::length_of;
using ops::provided;
using Update = ops::ScatterND::Update;

inline Wire operator<(Wire a, Wire b) { return compare(Relation::less, a, b); }
inline Wire operator>(Wire a, Wire b) { return compare(Relation::greater, a, b); }
inline Wire operator<=(Wire a, Wire b) { return compare(Relation::less_equal, a, b); }
inline Wire operator>=(Wire a, Wire b) { return compare(Relation::greater_equal, a, b); }
inline Wire operator>=(Wire a, double b) { return a >= a.scalar(b); }
inline Wire equal(Wire a, Wire b) { return compare(Relation::equal, a, b); }
inline Wire equal(Wire a, double b) { return equal(a, a.scalar(b)); }
/// Logical on bool, and bitwise on integers.
inline Wire operator&(Wire a, Wire b) { return binary(BinaryFunction::bit_and, a, b); }
inline Wire operator|(Wire a, Wire b) { return binary(BinaryFunction::bit_or, a, b); }
inline Wire operator~(Wire x) { return unary(UnaryFunction::invert, x); }
/// Python's %, which has the sign of the divisor.
inline Wire operator%(Wire a, Wire b) { return binary(BinaryFunction::floor_modulo, a, b); }
inline Wire power(Wire a, Wire b) { return binary(BinaryFunction::power, a, b); }
inline Wire abs(Wire x) { return unary(UnaryFunction::abs, x); }
inline Wire floor(Wire x) { return unary(UnaryFunction::floor, x); }
inline Wire round(Wire x) { return unary(UnaryFunction::round, x); }
inline Wire exp(Wire x) { return unary(UnaryFunction::exp, x); }
inline Wire log(Wire x) { return unary(UnaryFunction::log, x); }
inline Wire sin(Wire x) { return unary(UnaryFunction::sin, x); }
inline Wire cos(Wire x) { return unary(UnaryFunction::cos, x); }
inline Wire clamp(Wire x, Wire low, Wire high) { return maximum(minimum(x, high), low); }
inline Wire clamp(Wire x, double low, double high) {
  return activate({Activation::Kind::clip, low, high}, x);
}
inline Wire truths(Wire x) { return cast(x, DType::boolean); }
inline Wire int32(Wire x) { return cast(x, DType::int32); }
inline Wire int64(Wire x) { return cast(x, DType::int64); }
inline Wire is_nan(Wire x) { return compare(Relation::not_equal, x, x); }
/// x with `value` in place of each element where the condition holds.
inline Wire replaced(Wire x, Wire condition, double value) {
  return select(condition, x.scalar(value), x);
}
inline Wire sum(Wire x, const Axes& axes, bool keeps_axes = false) {
  return reduce(Reduction::sum, x, axes, keeps_axes);
}
inline Wire mean(Wire x, const Axes& axes, bool keeps_axes = false) {
  return reduce(Reduction::mean, x, axes, keeps_axes);
}
inline Wire all_sizes(Wire x) { return sizes_of(x, 0, x.rank()); }
inline Wire flattened(Wire x) { return x.rank() == 1 ? x : reshape(x, {-1}); }
inline Wire matrix_transpose(Wire x) { return move_axis(x, -1, -2); }
/// 0, 1, ... for each position along an axis of x, as int64.
inline Wire positions_along(Wire x, std::int64_t axis) { return count_up_to(size_of(x, axis)); }

/// The lowest and the highest finite number of a dtype, as nearly as a double holds them.
std::pair<double, double> finite_range(DType dtype);

/// x in another dtype, with what that cannot hold clipped to its finite range.
Wire saturated(Wire x, DType dtype);

/// x with its small integers or truths as 32-bit integers, in which NumPy adds and multiplies them.
Wire in_32_bits_or_more(Wire x);

Wire is_finite(Wire x);

/// True where the sign bit is set, so also for -0.
Wire sign_bit(Wire x);

/// sqrt(a^2 + b^2), without overflow.
Wire hypotenuse(Wire a, Wire b);

/// The slices of x along an axis at these indices, which may count from the end.
Wire take(Wire x, Wire indices, std::int64_t axis);

/// NumPy's take_along_axis, which broadcasts the two against each other on the other axes.
Wire take_along(Wire x, Wire indices, std::int64_t axis);

/// x in rising order along an axis with NaN last, and the int64 index that each element came from.
/// The sort is stable.
std::pair<Wire, Wire> sorted(Wire x, std::int64_t axis, bool falls = false);

/// The int64 index of the first largest or smallest element. The axis is kept, with size 1.
Wire index_of_extreme(Wire x, std::int64_t axis, bool largest);

/// For each of `values` [..., count], the int64 index at which it would go into the rising
/// `sequence` [..., length]: before the elements that equal it, or after them.
Wire insertion_points(Wire sequence, Wire values, bool after_equals);

/// `count` rows that start as `initial`, each updated by the rows of `data` whose id is its number.
/// Rows with a negative id are left out.
Wire by_segment(Update update, double initial, Wire data, Wire ids, Wire count);

/// `count` evenly spaced numbers from `start` to `stop` along a new first axis, rounded as
/// TensorFlow's linspace rounds them.
Wire evenly_spaced(Wire start, Wire stop, Wire count);

/// The elements that lie `offset` above the diagonal of x's last two axes.
Wire diagonal_of(Wire x, std::int64_t offset = 0);

/// The identity matrix in the dtype and the shape of x.
Wire identity_like(Wire x);

/// The order of axes that puts `axes` last, and keeps that of the others.
Axes order_with_last(const Axes& axes, int rank);

/// The vector norm of this order over `axes`.
Wire vector_norm(Wire x, double order, const Axes& axes, bool keeps_axes);

}  // namespace netlift::keras::functions
