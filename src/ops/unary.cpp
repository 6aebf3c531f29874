#include "ops/unary.h"

#include <cmath>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using enum UnaryFunction;

double compute(UnaryFunction function, double x) {
  switch (function) {
    case abs: return std::abs(x);
    case negate: return -x;
    case sign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case square: return x * x;
    case floor: return std::floor(x);
    case ceil: return std::ceil(x);
    case round: return std::nearbyint(x);
    case trunc: return std::trunc(x);
    case reciprocal: return 1 / x;
    case sqrt: return std::sqrt(x);
    case rsqrt: return 1 / std::sqrt(x);
    case exp: return std::exp(x);
    case expm1: return std::expm1(x);
    case log: return std::log(x);
    case log1p: return std::log1p(x);
    case erf: return std::erf(x);
    case erfc: return std::erfc(x);
    case sin: return std::sin(x);
    case cos: return std::cos(x);
    case tan: return std::tan(x);
    case asin: return std::asin(x);
    case acos: return std::acos(x);
    case atan: return std::atan(x);
    case sinh: return std::sinh(x);
    case cosh: return std::cosh(x);
    case asinh: return std::asinh(x);
    case acosh: return std::acosh(x);
    case atanh: return std::atanh(x);
    case invert: break;
  }
  fail("floats have no bits to invert");
}

// Computed unsigned, where overflow wraps.
std::uint64_t compute(UnaryFunction function, std::uint64_t x, DType dtype) {
  const bool is_negative = !is_unsigned(dtype) && static_cast<std::int64_t>(x) < 0;
  switch (function) {
    case abs: return is_negative ? -x : x;
    case negate: return -x;
    case sign: return is_negative ? -1 : x == 0 ? 0 : 1;
    case square: return x * x;
    case invert: return dtype == DType::boolean ? x ^ 1U : ~x;
    default: return x;
  }
}

}  // namespace

std::vector<DType> Unary::dtypes(Facts in) const {
  const DType dtype = in[0].dtype;
  if (function == invert) {
    require(is_integer(dtype) || dtype == DType::boolean, "cannot invert ", dtype);
    return {dtype};
  }
  return {function <= trunc && is_integer(dtype) ? dtype : float_dtype(in, 1)};
}

std::vector<Shape> Unary::shapes(Facts in) const { return {in[0].shape}; }

void Unary::run(Inputs in, Outputs out) const {
  if (is_float(in[0].dtype())) {
    const ElementReader<double> x(in[0]);
    const ElementWriter<double> y(out[0]);
    for (std::int64_t i = 0; i < in[0].size(); ++i) y.set(i, compute(function, x[i]));
  } else {
    const ElementReader<std::uint64_t> x(in[0]);
    const ElementWriter<std::uint64_t> y(out[0]);
    for (std::int64_t i = 0; i < in[0].size(); ++i)
      y.set(i, compute(function, x[i], in[0].dtype()));
  }
}

}  // namespace netlift::ops
