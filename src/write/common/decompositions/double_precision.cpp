#include <numbers>

#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// float32's atan, refined to the precision of float64 by one step of Newton's method.
Wire refined_atan(Wire x) {
  const Wire guess = cast(unary(UnaryFunction::atan, cast(x, DType::float32)), DType::float64);
  const Wire slope = clamp(x, -1e30, 1e30);
  return guess + (slope * cos(guess) - sin(guess)) / (cos(guess) + slope * sin(guess));
}

// The trapezoid rule on erf's Fourier integral. Beyond 6 erf is 1 to the last digit, and up to
// there this step and this many terms leave an error below 1e-16.
Wire erf_series(Wire x) {
  constexpr double step = std::numbers::pi / 12;
  const Wire n = cast(arange(x.integers({24})), DType::float64) + 1;
  x = clamp(x, -6, 6);
  const Wire terms = sin(unsqueeze(x, {-1}) * (n * (2 * step))) * (exp(n * n * -(step * step)) / n);
  return (x * step + sum(terms, {-1})) * (2 / std::numbers::pi);
}

// log(2x), which is asinh and acosh for an x so large that its square could overflow, and `usual`
// for any other x.
Wire log_of_twice_if_huge(Wire x, Wire usual) {
  return select(x.scalar(1e9) < x, log(x) + std::numbers::ln2, usual);
}

}  // namespace

Wire in_double_precision(UnaryFunction function, Wire x) {
  using enum UnaryFunction;
  if (x.dtype() != DType::float64) return {};
  switch (function) {
    case erf: return erf_series(x);
    case atan: return refined_atan(x);
    case asin: return unary(atan, x / unary(sqrt, (1 - x) * (1 + x)));
    case acos: return unary(atan, unary(sqrt, (1 - x) / (1 + x))) * 2;
    case asinh: {
      const Wire a = unary(abs, x);
      return unary(sign, x) *
             log_of_twice_if_huge(a, unary(log1p, a + a * a / (1 + unary(sqrt, 1 + a * a))));
    }
    case acosh:
      return log_of_twice_if_huge(x, unary(log1p, x - 1 + unary(sqrt, x - 1) * unary(sqrt, x + 1)));
    case atanh: return (unary(log1p, x) - unary(log1p, -x)) * 0.5;
    default: return {};
  }
}

}  // namespace netlift::write
