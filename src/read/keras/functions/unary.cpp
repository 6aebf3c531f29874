// Element-wise functions of one tensor.

#include <cmath>
#include <numbers>

#include "compose/complex.h"
#include "compose/special.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

using std::numbers::pi;
using Special = ops::Special::Function;
using Unary = UnaryFunction;
using ElementFormula = std::function<Wire(Wire x)>;

ElementFormula formula_of(Unary function) {
  return [=](Wire x) { return unary(function, x); };
}

ElementFormula formula_of(Special function) {
  return [=](Wire x) { return special(function, {x}); };
}

FunctionBuilder of_numbers(Unary function) {
  return [=](Arguments& in) { return unary(function, in.x()); };
}

FunctionBuilder of_floats(const ElementFormula& formula) {
  return [=](Arguments& in) { return formula(in.floats()); };
}

FunctionBuilder of_floats(Unary function) { return of_floats(formula_of(function)); }

// For the functions that compute int64 as float64 in every release, and not only from 3.16.
FunctionBuilder of_wide_floats(const ElementFormula& formula) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    return formula(x.dtype() == DType::int64 ? cast(x, DType::float64) : in.floats(x));
  };
}

Wire real_of(Wire x) { return is_complex(x) ? real_part(x) : x; }

Wire imaginary_of(Wire x) {
  return is_complex(x) ? imaginary_part(x) : broadcast_like(x.scalar(0), x);
}

KerasTensors absolute(Arguments& in) {
  const Wire x = in.x();
  if (is_complex(x)) return hypotenuse(real_part(x), imaginary_part(x));
  return x.dtype() == DType::boolean ? x : abs(x);
}

KerasTensors angle(Arguments& in) {
  const Wire z = in.x();
  if (is_complex(z)) return complex_phase(z);
  const Wire x = is_float(z.dtype()) ? z : cast(z, DType::float32);
  return only_where(x < 0, x.scalar(pi));
}

KerasTensors squared(Arguments& in) {
  const Wire x = in.x();
  return is_complex(x) ? x * x : square(x.dtype() == DType::boolean ? int32(x) : x);
}

KerasTensors rounded(Arguments& in) {
  const Wire x = in.x();
  const std::int64_t decimals = in.settings.integer("decimals", 0);
  if (decimals == 0 || (decimals > 0 && is_integer(x.dtype()))) return round(x);
  const double factor = std::pow(10, decimals);
  const Wire floats = is_float(x.dtype()) ? x : cast(x, DType::float32);
  return cast(round(floats * factor) / factor, x.dtype());
}

KerasTensors nan_to_num(Arguments& in) {
  const Wire x = in.x();
  const auto [lowest, highest] = finite_range(in.dtype_of(in.first()));
  const double for_nan = in.settings.number("nan", 0);
  const double for_highest = in.settings.number("posinf", highest);
  const double for_lowest = in.settings.number("neginf", lowest);
  if (!is_float(x.dtype())) return x;
  Wire y = masked_fill(x, is_nan(x), for_nan);
  y = masked_fill(y, equal(y, infinity), for_highest);
  return masked_fill(y, equal(y, -infinity), for_lowest);
}

KerasTensors polar(Arguments& in) { return from_polar(in.x(), in.tensor(in.get(1, "angle"))); }

Wire cube_root(Wire x) { return sign(x) * power(abs(x), 1.0 / 3); }

Wire sinc(Wire x) { return masked_fill(sin(x * pi) / (x * pi), equal(x, 0), 1); }

}  // namespace

FunctionEntries unary_functions() {
  return {
      {"Abs Absolute tf.abs op.Abs", absolute},
      {"Fabs", of_floats(Unary::abs)},
      {"Negative tf.negative op.Neg", of_numbers(Unary::negate)},
      {"Sign tf.sign op.Sign", of_numbers(Unary::sign)},
      {"Square tf.square op.Square", squared},
      {"Floor", of_floats(Unary::floor)},
      {"tf.floor op.Floor", of_numbers(Unary::floor)},
      {"Ceil", of_floats(Unary::ceil)},
      {"tf.ceil op.Ceil", of_numbers(Unary::ceil)},
      {"Trunc", [](Arguments& in) { return is_float(in.x().dtype()) ? trunc(in.x()) : in.x(); }},
      {"Round tf.round tf.rint op.Round op.Rint", rounded},
      {"NanToNum", nan_to_num},
      {"Reciprocal tf.reciprocal op.Reciprocal", of_floats(Unary::reciprocal)},
      {"tf.reciprocal_no_nan", of_floats([](Wire x) { return only_where(to_bool(x), 1 / x); })},
      {"Sqrt tf.sqrt op.Sqrt", of_floats(Unary::sqrt)},
      {"Rsqrt tf.rsqrt op.Rsqrt", of_floats(Unary::rsqrt)},
      {"Cbrt", of_wide_floats(cube_root)},
      {"Exp tf.exp op.Exp", of_floats(Unary::exp)},
      {"Exp2", of_floats([](Wire x) { return power(x.scalar(2), x); })},
      {"Expm1 tf.expm1 op.Expm1", of_floats(Unary::expm1)},
      {"Log tf.log op.Log", of_floats(Unary::log)},
      {"Log1p tf.log1p op.Log1p", of_floats(Unary::log1p)},
      {"Log2", of_floats([](Wire x) { return log(x) / std::numbers::ln2; })},
      {"Log10", of_floats([](Wire x) { return log(x) / std::numbers::ln10; })},
      {"Sin tf.sin op.Sin", of_floats(Unary::sin)},
      {"Cos tf.cos op.Cos", of_floats(Unary::cos)},
      {"Tan tf.tan op.Tan", of_floats(Unary::tan)},
      {"Sinh tf.sinh op.Sinh", of_floats(Unary::sinh)},
      {"Cosh tf.cosh op.Cosh", of_floats(Unary::cosh)},
      {"Tanh tf.tanh op.Tanh", of_floats([](Wire x) { return tanh(x); })},
      {"Arcsin tf.asin op.Asin", of_floats(Unary::asin)},
      {"Arccos tf.acos op.Acos", of_floats(Unary::acos)},
      {"Arctan tf.atan op.Atan", of_floats(Unary::atan)},
      {"Arcsinh tf.asinh op.Asinh", of_floats(Unary::asinh)},
      {"Arccosh tf.acosh op.Acosh", of_floats(Unary::acosh)},
      {"Arctanh tf.atanh op.Atanh", of_floats(Unary::atanh)},
      {"Sinc", of_floats(sinc)},
      {"Deg2rad", of_wide_floats([](Wire x) { return x * (pi / 180); })},
      {"Rad2deg", of_wide_floats([](Wire x) { return x * (180 / pi); })},
      {"Erf tf.erf op.Erf", of_floats(Unary::erf)},
      {"Erfc tf.erfc op.Erfc", of_floats(Unary::erfc)},
      {"Erfinv tf.erfinv", of_floats(formula_of(Special::inverse_erf))},
      {"tf.ndtri", of_floats(formula_of(Special::normal_quantile))},
      {"Lgamma tf.lgamma op.Lgamma", of_floats(formula_of(Special::log_gamma))},
      {"tf.digamma op.Digamma", of_floats(formula_of(Special::digamma))},
      {"I0 tf.bessel_i0", of_wide_floats(formula_of(Special::bessel_i0))},
      {"tf.bessel_i0e", of_floats(formula_of(Special::bessel_i0e))},
      {"tf.bessel_i1", of_floats(formula_of(Special::bessel_i1))},
      {"tf.bessel_i1e", of_floats(formula_of(Special::bessel_i1e))},
      {"Real tf.real", [](Arguments& in) { return real_of(in.x()); }},
      {"Imag tf.imag", [](Arguments& in) { return imaginary_of(in.x()); }},
      {"Conj Conjugate tf.conj", [](Arguments& in) { return conjugate(in.x()); }},
      {"Angle tf.angle", angle},
      {"Polar", polar},
      {"tf.complex",
       [](Arguments& in) {
         return make_complex(in.floats(), in.tensor(in.settings["imag"], DType::float32));
       }},
      {"ViewAsComplex",
       [](Arguments& in) { return make_complex(pick(in.x(), -1, 0), pick(in.x(), -1, 1)); }},
      {"ViewAsReal",
       [](Arguments& in) {
         return stack({real_of(in.x()), imaginary_of(in.x())}, -1);
       }},
  };
}

}  // namespace netlift::keras::functions
