#include <cmath>

#include "compose/complex.h"
#include "compose/next_after.h"
#include "compose/special.h"
#include "ops/reinterpret.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using Binary = BinaryFunction;
using Unary = UnaryFunction;
using Special = ops::Special::Function;

template <Unary function>
Wire map(Call& op) {
  return unary(function, op.elements());
}

template <Unary function>
Wire real_map(Call& op) {
  return unary(function, as_float(op.elements()));
}

template <Special function>
Wire special_map(Call& op) {
  return special(function, {as_float(op.elements())});
}

template <Binary function>
Wire pairwise(Call& op) {
  const auto [x, y] = op.aligned_pair();
  if (x.dtype() == DType::boolean && function == Binary::add) return x | y;
  if (x.dtype() == DType::boolean && function == Binary::multiply) return x & y;
  return binary(function, x, y);
}

// Paddle 3 keeps a NaN. Paddle 2 gives Y unless X is beyond it, and so keeps only a NaN in Y.
template <Binary function>
Wire extreme(Call& op) {
  const auto [x, y] = op.aligned_pair();
  // Converted programs have these between ops that Paddle must not fuse, and netlift may.
  if (x.value() == y.value()) return x;
  if (op.is_from_json() || !is_float(x.dtype())) return binary(function, x, y);
  return select(function == Binary::maximum ? x > y : x < y, x, y);
}

template <Binary function>
Wire extreme_without_nan(Call& op) {
  const auto [x, y] = op.aligned_pair();
  return select(is_nan(x), y, select(is_nan(y), x, binary(function, x, y)));
}

Wire square(Call& op) {
  const Wire x = op.elements();
  return x.dtype() == DType::complex64 ? x * x : unary(Unary::square, x);
}

Wire exponential(Call& op) {
  const Wire z = as_float(op.elements());
  if (z.dtype() != DType::complex64) return exp_of(z);
  const Wire radius = exp_of(real_part(z));
  return make_complex(radius * unary(Unary::cos, imaginary_part(z)),
                      radius * unary(Unary::sin, imaginary_part(z)));
}

Wire heaviside(Call& op) {
  const auto [x, y] = op.aligned_pair();
  return select(is_equal(x, 0), y, cast(x > 0, x.dtype()));
}

// The bits tell the sign of a zero too.
Wire copy_sign(Call& op) {
  const auto [x, y] = op.aligned_pair();
  const Wire bits = emit(ops::Reinterpret{DType::int64}, {cast(y, DType::float64)});
  return select(bits < 0, -magnitude(x), magnitude(x));
}

Wire arc_tangent(Call& op) {
  const auto real = [&](std::string_view name) {
    const Wire x = op.elements(name);
    return is_integer(x.dtype()) ? cast(x, DType::float64) : x;
  };
  return binary(Binary::atan2, real("X1"), real("X2"));
}

Wire lerp(Call& op) {
  const Wire x = op.elements("X");
  return x + op.elements("Weight") * (op.elements("Y") - x);
}

Wire logit(Call& op) {
  const double margin = op.number("eps", 1e-6);
  Wire x = op.elements();
  if (margin != 0) x = larger(smaller(x, 1 - margin), margin);
  return log_of(x / (1 - x));
}

Wire polygamma(Call& op) {
  const Wire x = as_float(op.elements());
  return special(Special::polygamma, {op.scalar("n", x.dtype(), 0), x});
}

Wire scale(Call& op) {
  const Wire x = op.elements();
  const Wire factor = op.scalar("ScaleTensor scale", x.dtype(), 1);
  const Wire bias = op.scalar("bias", x.dtype(), 0);
  const bool adds_last = op.flag("bias_after_scale", true);
  if (bias.fact().scalar() == 0) return x * factor;
  return adds_last ? x * factor + bias : (x + bias) * factor;
}

Wire clamp(Call& op) {
  const Wire x = op.elements();
  const Wire low = op.scalar("Min min", x.dtype(), -HUGE_VAL);
  const Wire high = op.scalar("Max max", x.dtype(), HUGE_VAL);
  if (is_float(x.dtype()) && low.fact().scalar() && high.fact().scalar()) {
    return activate({Activation::Kind::clip, *low.fact().scalar(), *high.fact().scalar()}, x);
  }
  return binary(Binary::minimum, binary(Binary::maximum, x, low), high);
}

Wire power(Call& op) {
  const Wire x = op.elements();
  return binary(Binary::power, x, op.scalar("FactorTensor factor y", x.dtype(), 1));
}

Wire increment(Call& op) {
  const Wire x = op.elements();
  return x + op.scalar("step value", x.dtype(), 1);
}

Wire convert(Call& op) {
  op.ignore("in_dtype");
  const std::optional<DType> dtype = op.dtype("out_dtype dtype");
  require(dtype.has_value(), "the dtype to cast to is missing");
  return cast(op.elements(), *dtype);
}

template <int base>
Wire logarithm(Call& op) {
  return real_map<Unary::log>(op) / std::log(base);
}

// Paddle 2 takes ties away from zero, and Paddle 3 to the even neighbour.
Wire round_op(Call& op) {
  const double decimals = op.number("decimals", 0);
  const Wire x = op.elements();
  if (!is_float(x.dtype())) return x;
  const auto rounded = [&](Wire number) {
    if (op.is_from_json()) return unary(Unary::round, number);
    const Wire whole = unary(Unary::trunc, number);
    return select(magnitude(number - whole) >= 0.5, whole + unary(Unary::sign, number), whole);
  };
  const double unit = std::pow(10, std::abs(decimals));
  if (decimals == 0) return rounded(x);
  return decimals > 0 ? rounded(x * unit) / unit : rounded(x / unit) * unit;
}

Wire where(Call& op) {
  return select(op.elements("Condition"), op.elements("X"), op.elements("Y"));
}

}  // namespace

Entries arithmetic_ops() {
  return {
      {"elementwise_add add", pairwise<Binary::add>, "X Y"},
      {"elementwise_sub subtract", pairwise<Binary::subtract>, "X Y"},
      {"elementwise_mul multiply", pairwise<Binary::multiply>, "X Y"},
      {"elementwise_div divide", pairwise<Binary::divide>, "X Y"},
      {"elementwise_floordiv floor_divide", pairwise<Binary::floor_divide>, "X Y"},
      {"elementwise_mod remainder", pairwise<Binary::floor_modulo>, "X Y"},
      {"elementwise_pow", pairwise<Binary::power>, "X Y"},
      {"elementwise_min minimum", extreme<Binary::minimum>, "X Y"},
      {"elementwise_max maximum", extreme<Binary::maximum>, "X Y"},
      {"elementwise_fmin fmin", extreme_without_nan<Binary::minimum>, "X Y"},
      {"elementwise_fmax fmax", extreme_without_nan<Binary::maximum>, "X Y"},
      {"elementwise_heaviside heaviside", heaviside, "X Y"},
      {"copysign", copy_sign, "X Y"},
      {"nextafter", [](Call& op) { return next_after(op.elements("X"), op.elements("Y")); }, "X Y"},
      {"lerp", lerp, "X Y Weight"},
      {"add_n", [](Call& op) { return oplist::combine(Binary::add, op.inputs()); }},
      {"scale", scale, "X scale"},
      {"clip", clamp, "X min max"},
      {"pow", power},
      {"increment", increment},
      {"cast", convert},
      {"where", where, "Condition X Y"},

      {"abs", [](Call& op) { return magnitude(op.elements()); }},
      {"sign", map<Unary::sign>},
      {"square", square},
      {"floor", map<Unary::floor>},
      {"ceil", map<Unary::ceil>},
      {"round", round_op},
      {"trunc", map<Unary::trunc>},
      {"reciprocal", real_map<Unary::reciprocal>},
      {"sqrt", real_map<Unary::sqrt>},
      {"rsqrt", real_map<Unary::rsqrt>},
      {"exp", exponential},
      {"expm1", real_map<Unary::expm1>},
      {"log", real_map<Unary::log>},
      {"log1p", real_map<Unary::log1p>},
      {"log2", logarithm<2>},
      {"log10", logarithm<10>},
      {"erf", real_map<Unary::erf>},
      {"sin", real_map<Unary::sin>},
      {"cos", real_map<Unary::cos>},
      {"tan", real_map<Unary::tan>},
      {"asin", real_map<Unary::asin>},
      {"acos", real_map<Unary::acos>},
      {"atan", real_map<Unary::atan>},
      {"sinh", real_map<Unary::sinh>},
      {"cosh", real_map<Unary::cosh>},
      {"asinh", real_map<Unary::asinh>},
      {"acosh", real_map<Unary::acosh>},
      {"atanh", real_map<Unary::atanh>},
      {"atan2", arc_tangent, "X1 X2"},
      {"logit", logit},

      {"erfinv", special_map<Special::inverse_erf>},
      {"lgamma gammaln", special_map<Special::log_gamma>},
      {"digamma", special_map<Special::digamma>},
      {"polygamma", polygamma},
      {"gammaincc",
       [](Call& op) {
         return special(Special::upper_gamma, {op.elements("X"), op.elements("Y")});
       },
       "X Y"},
      {"i0", special_map<Special::bessel_i0>},
      {"i0e", special_map<Special::bessel_i0e>},
      {"i1", special_map<Special::bessel_i1>},
      {"i1e", special_map<Special::bessel_i1e>},
  };
}

}  // namespace netlift::paddle
