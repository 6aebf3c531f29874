#pragma once

#include "compose/wire.h"

// Elementwise functions under their NumPy names. Each adds one node, unless it says otherwise.

namespace netlift {

using Relation = ops::Compare::Relation;

inline Wire operator<(Wire a, Wire b) { return compare(Relation::less, a, b); }
inline Wire operator<=(Wire a, Wire b) { return compare(Relation::less_equal, a, b); }
inline Wire operator>(Wire a, Wire b) { return compare(Relation::greater, a, b); }
inline Wire operator>=(Wire a, Wire b) { return compare(Relation::greater_equal, a, b); }
inline Wire operator<(Wire a, double b) { return a < a.scalar(b); }
inline Wire operator<=(Wire a, double b) { return a <= a.scalar(b); }
inline Wire operator>(Wire a, double b) { return a > a.scalar(b); }
inline Wire operator>=(Wire a, double b) { return a >= a.scalar(b); }
inline Wire equal(Wire a, Wire b) { return compare(Relation::equal, a, b); }
inline Wire equal(Wire a, double b) { return equal(a, a.scalar(b)); }
inline Wire not_equal(Wire a, Wire b) { return compare(Relation::not_equal, a, b); }
inline Wire not_equal(Wire a, double b) { return not_equal(a, a.scalar(b)); }
inline Wire is_nan(Wire x) { return not_equal(x, x); }

// These three are logical on bool, and bitwise on integers.
inline Wire operator&(Wire a, Wire b) { return binary(BinaryFunction::bit_and, a, b); }
inline Wire operator|(Wire a, Wire b) { return binary(BinaryFunction::bit_or, a, b); }
inline Wire operator~(Wire x) { return unary(UnaryFunction::invert, x); }
/// Python's %, whose result has the sign of the divisor.
inline Wire operator%(Wire a, Wire b) { return binary(BinaryFunction::floor_modulo, a, b); }

inline Wire minimum(Wire a, Wire b) { return binary(BinaryFunction::minimum, a, b); }
inline Wire maximum(Wire a, Wire b) { return binary(BinaryFunction::maximum, a, b); }
inline Wire power(Wire a, Wire b) { return binary(BinaryFunction::power, a, b); }
inline Wire minimum(Wire a, double b) { return minimum(a, a.scalar(b)); }
inline Wire maximum(Wire a, double b) { return maximum(a, a.scalar(b)); }
inline Wire power(Wire a, double b) { return power(a, a.scalar(b)); }
/// Two nodes. Where the bounds cross, `low` wins.
inline Wire clamp(Wire x, Wire low, Wire high) { return maximum(minimum(x, high), low); }
inline Wire clamp(Wire x, double low, double high) {
  return activate({Activation::Kind::clip, low, high}, x);
}

inline Wire abs(Wire x) { return unary(UnaryFunction::abs, x); }
inline Wire sign(Wire x) { return unary(UnaryFunction::sign, x); }
inline Wire floor(Wire x) { return unary(UnaryFunction::floor, x); }
inline Wire ceil(Wire x) { return unary(UnaryFunction::ceil, x); }
inline Wire trunc(Wire x) { return unary(UnaryFunction::trunc, x); }
/// Halves go to the even neighbour.
inline Wire round(Wire x) { return unary(UnaryFunction::round, x); }
inline Wire square(Wire x) { return unary(UnaryFunction::square, x); }
inline Wire sqrt(Wire x) { return unary(UnaryFunction::sqrt, x); }
inline Wire rsqrt(Wire x) { return unary(UnaryFunction::rsqrt, x); }
inline Wire exp(Wire x) { return unary(UnaryFunction::exp, x); }
inline Wire log(Wire x) { return unary(UnaryFunction::log, x); }
inline Wire log1p(Wire x) { return unary(UnaryFunction::log1p, x); }
inline Wire sin(Wire x) { return unary(UnaryFunction::sin, x); }
inline Wire cos(Wire x) { return unary(UnaryFunction::cos, x); }
inline Wire sigmoid(Wire x) { return activate({Activation::Kind::sigmoid}, x); }
inline Wire tanh(Wire x) { return activate({Activation::Kind::tanh}, x); }
inline Wire relu(Wire x) { return activate(Activation::relu(), x); }

inline Wire to_bool(Wire x) { return cast(x, DType::boolean); }
inline Wire int32(Wire x) { return cast(x, DType::int32); }
inline Wire int64(Wire x) { return cast(x, DType::int64); }

/// x where the condition holds, and zero elsewhere.
inline Wire only_where(Wire condition, Wire x) { return select(condition, x, x.scalar(0)); }
/// x with `value` in place of each element where the condition holds.
inline Wire masked_fill(Wire x, Wire condition, double value) {
  return select(condition, x.scalar(value), x);
}

}  // namespace netlift
