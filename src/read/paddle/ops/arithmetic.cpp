#include <cmath>

#include "compose/bits.h"
#include "compose/complex.h"
#include "compose/special.h"
#include "ops/reinterpret.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using Binary = BinaryFunction;
using Unary = UnaryFunction;
using Special = ops::Special::Function;

template <Unary function>
Wire map(OpReader& op) {
  return unary(function, op.any_rank_input());
}

template <Unary function>
Wire real_map(OpReader& op) {
  return unary(function, as_float(op.any_rank_input()));
}

template <Special function>
Wire special_map(OpReader& op) {
  return special(function, {as_float(op.any_rank_input())});
}

template <Binary function>
Wire pairwise(OpReader& op) {
  const auto [x, y] = op.aligned_pair();
  if (x.dtype() == DType::boolean && function == Binary::add) return x | y;
  if (x.dtype() == DType::boolean && function == Binary::multiply) return x & y;
  return binary(function, x, y);
}

// Paddle 3 passes on a NaN in either operand. Paddle 2 computes `x > y ? x : y`, and so passes on
// only a NaN in Y.
template <Binary function>
Wire extreme(OpReader& op) {
  const auto [x, y] = op.aligned_pair();
  // netlift's writer puts max(x, x) between ops that Paddle must not fuse. It needs no node here.
  if (x.value() == y.value()) return x;
  if (op.is_from_json() || !is_float(x.dtype())) return binary(function, x, y);
  return select(function == Binary::maximum ? x > y : x < y, x, y);
}

template <Binary function>
Wire extreme_without_nan(OpReader& op) {
  const auto [x, y] = op.aligned_pair();
  return select(is_nan(x), y, select(is_nan(y), x, binary(function, x, y)));
}

Wire square(OpReader& op) {
  const Wire x = op.any_rank_input();
  return is_complex(x) ? x * x : square(x);
}

Wire exponential(OpReader& op) {
  const Wire z = as_float(op.any_rank_input());
  return is_complex(z) ? from_polar(exp(real_part(z)), imaginary_part(z)) : exp(z);
}

Wire heaviside(OpReader& op) {
  const auto [x, y] = op.aligned_pair();
  return select(equal(x, 0), y, cast(x > 0, x.dtype()));
}

// The sign is read from the bits, since a comparison cannot tell -0 from 0.
Wire copy_sign(OpReader& op) {
  const auto [x, y] = op.aligned_pair();
  const Wire bits = emit(ops::Reinterpret{DType::int64}, {cast(y, DType::float64)});
  return select(bits < 0, -magnitude(x), magnitude(x));
}

Wire arc_tangent(OpReader& op) {
  const auto real = [&](std::string_view name) {
    const Wire x = op.any_rank_input(name);
    return is_integer(x.dtype()) ? cast(x, DType::float64) : x;
  };
  return binary(Binary::atan2, real("X1"), real("X2"));
}

Wire lerp(OpReader& op) {
  const Wire x = op.any_rank_input("X");
  return x + op.any_rank_input("Weight") * (op.any_rank_input("Y") - x);
}

Wire logit(OpReader& op) {
  const double margin = op.number("eps", 1e-6);
  Wire x = op.any_rank_input();
  if (margin != 0) x = maximum(minimum(x, 1 - margin), margin);
  return log(x / (1 - x));
}

Wire polygamma(OpReader& op) {
  const Wire x = as_float(op.any_rank_input());
  return special(Special::polygamma, {op.scalar("n", x.dtype(), 0), x});
}

Wire scale(OpReader& op) {
  const Wire x = op.any_rank_input();
  const Wire factor = op.scalar("ScaleTensor scale", x.dtype(), 1);
  const Wire bias = op.scalar("bias", x.dtype(), 0);
  const bool adds_last = op.flag("bias_after_scale", true);
  if (bias.fact().scalar() == 0) return x * factor;
  return adds_last ? x * factor + bias : (x + bias) * factor;
}

Wire clamp(OpReader& op) {
  const Wire x = op.any_rank_input();
  const Wire low = op.scalar("Min min", x.dtype(), -HUGE_VAL);
  const Wire high = op.scalar("Max max", x.dtype(), HUGE_VAL);
  if (is_float(x.dtype()) && low.fact().scalar() && high.fact().scalar()) {
    return clamp(x, *low.fact().scalar(), *high.fact().scalar());
  }
  return minimum(maximum(x, low), high);
}

Wire power(OpReader& op) {
  const Wire x = op.any_rank_input();
  return power(x, op.scalar("FactorTensor factor y", x.dtype(), 1));
}

Wire increment(OpReader& op) {
  const Wire x = op.any_rank_input();
  return x + op.scalar("step value", x.dtype(), 1);
}

Wire convert(OpReader& op) {
  op.ignore("in_dtype");
  const std::optional<DType> dtype = op.dtype("out_dtype dtype");
  require(dtype.has_value(), "the dtype to cast to is missing");
  return cast(op.any_rank_input(), *dtype);
}

template <int base>
Wire logarithm(OpReader& op) {
  return real_map<Unary::log>(op) / std::log(base);
}

// Paddle 2 takes ties away from zero, and Paddle 3 to the even neighbour.
Wire round_op(OpReader& op) {
  const double decimals = op.number("decimals", 0);
  const Wire x = op.any_rank_input();
  if (!is_float(x.dtype())) return x;
  const auto rounded = [&](Wire number) {
    if (op.is_from_json()) return round(number);
    const Wire whole = trunc(number);
    return select(magnitude(number - whole) >= 0.5, whole + sign(number), whole);
  };
  const double unit = std::pow(10, std::abs(decimals));
  if (decimals == 0) return rounded(x);
  return decimals > 0 ? rounded(x * unit) / unit : rounded(x / unit) * unit;
}

Wire where(OpReader& op) {
  return select(op.any_rank_input("Condition"), op.any_rank_input("X"), op.any_rank_input("Y"));
}

}  // namespace

OpFamily arithmetic_ops() {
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
      {"nextafter",
       [](OpReader& op) { return next_after(op.any_rank_input("X"), op.any_rank_input("Y")); },
       "X Y"},
      {"lerp", lerp, "X Y Weight"},
      {"add_n", [](OpReader& op) { return combine(Binary::add, op.inputs()); }},
      {"scale", scale, "X scale"},
      {"clip", clamp, "X min max"},
      {"pow", power},
      {"increment", increment},
      {"cast", convert},
      {"where", where, "Condition X Y"},

      {"abs", [](OpReader& op) { return magnitude(op.any_rank_input()); }},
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
       [](OpReader& op) {
         return special(Special::upper_gamma, {op.any_rank_input("X"), op.any_rank_input("Y")});
       },
       "X Y"},
      {"i0", special_map<Special::bessel_i0>},
      {"i0e", special_map<Special::bessel_i0e>},
      {"i1", special_map<Special::bessel_i1>},
      {"i1e", special_map<Special::bessel_i1e>},
  };
}

}  // namespace netlift::paddle
