#pragma once

#include <cstdint>

#include "compose/coordinates.h"
#include "compose/wire.h"
#include "ops/gather_nd.h"

// Short spellings that the families of ops share.
namespace netlift::paddle {

using Relation = ops::Compare::Relation;
using Reduction = ops::Reduce::Kind;
using ops::along;
using ops::count_up_to;
using ops::diagonal_numbers;
using ops::length_of;
using ops::spread_like;

inline Wire operator<(Wire a, Wire b) { return compare(Relation::less, a, b); }
inline Wire operator<=(Wire a, Wire b) { return compare(Relation::less_equal, a, b); }
inline Wire operator>(Wire a, Wire b) { return compare(Relation::greater, a, b); }
inline Wire operator>=(Wire a, Wire b) { return compare(Relation::greater_equal, a, b); }
inline Wire operator<(Wire a, double b) { return a < a.scalar(b); }
inline Wire operator<=(Wire a, double b) { return a <= a.scalar(b); }
inline Wire operator>(Wire a, double b) { return a > a.scalar(b); }
inline Wire operator>=(Wire a, double b) { return a >= a.scalar(b); }
inline Wire operator&(Wire a, Wire b) { return binary(BinaryFunction::bit_and, a, b); }
inline Wire operator|(Wire a, Wire b) { return binary(BinaryFunction::bit_or, a, b); }
inline Wire operator~(Wire x) { return unary(UnaryFunction::invert, x); }
inline Wire is_equal(Wire a, Wire b) { return compare(Relation::equal, a, b); }
inline Wire is_equal(Wire a, double b) { return is_equal(a, a.scalar(b)); }
inline Wire is_nan(Wire x) { return compare(Relation::not_equal, x, x); }

inline Wire larger(Wire a, Wire b) { return binary(BinaryFunction::maximum, a, b); }
inline Wire smaller(Wire a, Wire b) { return binary(BinaryFunction::minimum, a, b); }
inline Wire larger(Wire a, double b) { return larger(a, a.scalar(b)); }
inline Wire smaller(Wire a, double b) { return smaller(a, a.scalar(b)); }
inline Wire raised(Wire x, double to) { return binary(BinaryFunction::power, x, x.scalar(to)); }
inline Wire exp_of(Wire x) { return unary(UnaryFunction::exp, x); }
inline Wire log_of(Wire x) { return unary(UnaryFunction::log, x); }
inline Wire sqrt_of(Wire x) { return unary(UnaryFunction::sqrt, x); }
inline Wire floor_of(Wire x) { return unary(UnaryFunction::floor, x); }
/// x where the condition holds, and zero elsewhere.
inline Wire only_where(Wire condition, Wire x) { return select(condition, x, x.scalar(0)); }
inline Wire reduce_all(Reduction kind, Wire x) { return reduce(kind, x, axis_range(0, x.rank())); }

/// The absolute value, which of a complex number is real.
Wire magnitude(Wire x);
/// Paddle computes a function of integers in float32.
Wire as_float(Wire x);
/// The p-norm over some axes. That of order 0 counts the elements that are not zero.
Wire vector_norm(Wire x, double order, const Axes& axes, bool keeps_axes);
/// Paddle's softmax first raises whatever is more than 64 below the largest.
inline Wire with_softmax_floor(Wire x, std::int64_t axis) {
  return larger(x, reduce(Reduction::max, x, {axis}, true) - 64);
}
/// The running sum along an axis.
Wire running_sum(Wire x, std::int64_t axis);
/// For runs of these lengths laid end to end, the number of the run at each place, as int64.
Wire run_numbers(Wire lengths);
/// Each of the tensors in the shape to which they all broadcast.
std::vector<Wire> broadcast_together(std::vector<Wire> tensors);
/// x with its slices along `axis`, at a list of positions, updated by those of `values` in turn.
Wire put_slices(Wire x, std::int64_t axis, Wire positions, Wire values,
                ops::ScatterND::Update update = ops::ScatterND::Update::replace);

}  // namespace netlift::paddle
