#include "ops/binary.h"

#include <cmath>
#include <concepts>

#include "ops/broadcast.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using enum BinaryFunction;

double compute(BinaryFunction function, double a, double b) {
  switch (function) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case floor_modulo: {
      const double rest = std::fmod(a, b);
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case remainder: return std::fmod(a, b);
    case power: return std::pow(a, b);
    case minimum: return a < b || std::isnan(a) ? a : b;
    case maximum: return a > b || std::isnan(a) ? a : b;
    case atan2: return std::atan2(a, b);
    case prelu: return a >= 0 ? a : a * b;
    default: fail("the function is not defined on floats");
  }
}

Complex compute(BinaryFunction function, Complex a, Complex b) {
  return function == add        ? a + b
         : function == subtract ? a - b
         : function == multiply ? a * b
                                : a / b;
}

template <std::integral T>
T integer_power(T base, T exponent) {
  require(std::cmp_greater_equal(exponent, 0), "an integer cannot be raised to the power ",
          exponent);
  std::uint64_t result = 1;
  for (auto square = static_cast<std::uint64_t>(base); exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) result *= square;
    square *= square;
  }
  return result;
}

template <std::integral T>
T integer_division(BinaryFunction function, T a, T b) {
  require(b != 0, "an integer is divided by zero");
  // The lowest value divided by -1 would trap.
  const bool negates = std::cmp_equal(b, -1);
  const T quotient = negates ? -static_cast<std::uint64_t>(a) : a / b;
  const T rest = negates ? 0 : a % b;
  const bool rounded_up = rest != 0 && std::cmp_less(rest, 0) != std::cmp_less(b, 0);
  switch (function) {
    case divide: return quotient;
    case floor_divide: return rounded_up ? quotient - 1 : quotient;
    case floor_modulo: return rounded_up ? rest + b : rest;
    default: return rest;
  }
}

template <std::integral T>
T compute(BinaryFunction function, T a, T b) {
  // Unsigned arithmetic wraps where signed overflow is undefined.
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  switch (function) {
    case add: return x + y;
    case subtract: return x - y;
    case multiply: return x * y;
    case power: return integer_power(a, b);
    case minimum: return std::min(a, b);
    case maximum: return std::max(a, b);
    case prelu: return std::cmp_less(a, 0) ? x * y : x;
    case bit_and: return x & y;
    case bit_or: return x | y;
    case bit_xor: return x ^ y;
    case shift_left: return y < 64 ? x << y : 0;
    case shift_right: return y < 64 ? a >> y : a >> 63U >> 1U;
    default: return integer_division(function, a, b);
  }
}

bool is_defined(BinaryFunction function, DType dtype) {
  if (dtype == DType::boolean) return function >= bit_and && function <= bit_xor;
  if (dtype == DType::complex64) return function <= divide;
  return is_float(dtype) ? function < bit_and : function != atan2;
}

// Frameworks round the quotient to the dtype before they take its floor: 1 // 0.1F is 10, not 9.
void floor_divide_floats(Inputs in, Outputs out) {
  Binary{divide}.run(in, out);
  const ElementReader<double> quotient(out[0]);
  const ElementWriter<double> y(out[0]);
  for (std::int64_t i = 0; i < out[0].size(); ++i) y.set(i, std::floor(quotient[i]));
}

std::optional<Dim> trace_one(BinaryFunction function, const Dim& a, const Dim& b) {
  // Exporters write INT32_MAX or more to mean "to the end", and arithmetic on that would overflow.
  // Real sizes are far smaller.
  const auto is_huge = [](const Dim& dim) {
    return dim.is_number() && (dim.number() >= INT32_MAX || dim.number() <= -INT32_MAX);
  };
  if (is_huge(a) || is_huge(b)) return std::nullopt;
  if (function == add) return a + b;
  if (function == subtract) return a - b;
  if (function == multiply) return a * b;
  if (!b.is_number() || b.number() <= 0) return std::nullopt;
  if (function == floor_divide || (function == divide && a.is_never_negative())) {
    return floor_div(a, b.number());
  }
  if (function == floor_modulo) return a - floor_div(a, b.number()) * b;
  return std::nullopt;
}

}  // namespace

std::vector<DType> Binary::dtypes(Facts in) const {
  const DType dtype = common_dtype(in, 0, 2);
  require(is_defined(function, dtype), "the operation is not defined on ", dtype);
  return {dtype};
}

std::vector<Shape> Binary::shapes(Facts in) const { return {broadcast(in[0].shape, in[1].shape)}; }

void Binary::run(Inputs in, Outputs out) const {
  if (function == floor_divide && is_float(out[0].dtype())) return floor_divide_floats(in, out);
  with_wide_type(out[0].dtype(), [&]<class Wide>(Wide) {
    const ElementReader<Wide> a(in[0]);
    const ElementReader<Wide> b(in[1]);
    const ElementWriter<Wide> y(out[0]);
    for_each_broadcast([&](const auto& at) { y.set(at[0], compute(function, a[at[1]], b[at[2]])); },
                       out[0], in[0], in[1]);
  });
}

std::optional<std::vector<Dim>> Binary::trace(Facts in) const {
  if (in[0].shape.rank() > 1 || in[1].shape.rank() > 1) return std::nullopt;
  if (!in[0].elements || !in[1].elements) return std::nullopt;
  const std::vector<Dim>& a = *in[0].elements;
  const std::vector<Dim>& b = *in[1].elements;
  std::vector<Dim> result;
  for (std::size_t i = 0; i < (a.size() == 1 ? b.size() : a.size()); ++i) {
    result.push_back(
        trace_one(function, a[i % a.size()], b[i % b.size()]).value_or(Dim::unknown()));
  }
  return result;
}

}  // namespace netlift::ops
