#include <cmath>
#include <numbers>

#include "base/fail.h"
#include "ops/activate.h"
#include "ops/binary.h"
#include "ops/reinterpret.h"
#include "ops/unary.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// For expm1 and log1p: adding or subtracting 1 loses the digits of a small x. So near zero this
// gives four terms of the Taylor series, with these coefficients, and `elsewhere` otherwise.
Wire with_series(Wire x, Wire elsewhere, double second, double third, double fourth) {
  const Wire series = x * (1 + x * (second + x * (third + x * fourth)));
  const double reach = x.dtype() == DType::float64 ? 3e-4 : 0.03;
  return select(abs(x) < x.scalar(reach), series, elsewhere);
}

Wire round_to_even(Wire x) {
  const Wire below = floor(x);
  const Wire is_odd = floor(below * 0.5) < below * 0.5;
  const Wire half = x.scalar(0.5);
  const Wire goes_up = (half < x - below) | (equal(x - below, half) & is_odd);
  return below + cast(goes_up, x.dtype());
}

Wire decompose_unary(NodeWriter& node, const ops::Unary& op) {
  using enum UnaryFunction;
  const Wire x = node[0];
  if (const Wire y = in_double_precision(op.function, x)) return y;
  switch (op.function) {
    case negate: return x.scalar(0) - x;
    case square: return x * x;
    case sign: return cast(x.scalar(0) < x, x.dtype()) - cast(x < 0, x.dtype());
    case floor:
    case ceil: return is_float(x.dtype()) ? Wire() : x;
    case round: return is_float(x.dtype()) ? round_to_even(x) : x;
    case trunc: return is_float(x.dtype()) ? unary(sign, x) * unary(floor, netlift::abs(x)) : x;
    case rsqrt: return unary(reciprocal, unary(sqrt, x));
    case expm1: return with_series(x, unary(exp, x) - 1, 1.0 / 2, 1.0 / 6, 1.0 / 24);
    case log1p: return with_series(x, unary(log, x + 1), -1.0 / 2, 1.0 / 3, -1.0 / 4);
    case erfc: return 1 - unary(erf, x);
    case tan: return unary(sin, x) / unary(cos, x);
    case sinh: return (unary(expm1, x) - unary(expm1, -x)) * 0.5;
    case cosh: return (unary(exp, x) + unary(exp, -x)) * 0.5;
    case invert: return -1 - x;
    default: return {};
  }
}

// atan2(y, x).
Wire angle_of(Wire y, Wire x) {
  const Wire zero = x.scalar(0);
  // atan2 tells -0 from +0, and the reciprocal shows which one a zero is.
  const auto has_minus = [](Wire z) { return (z < 0) | (1 / z < 0); };
  const Wire slope = select(equal(abs(y), abs(x)), sign(y) * sign(x), y / x);
  const Wire turn = select(has_minus(y), x.scalar(-std::numbers::pi), x.scalar(std::numbers::pi));
  return unary(UnaryFunction::atan, slope) + select(has_minus(x), turn, zero);
}

// Exponentiation by squaring. Runtimes raise integers to a power in float64, which loses the low
// bits of a large result.
Wire integer_power(Wire base, Wire exponent) {
  const std::optional<double> known = exponent.fact().scalar();
  require(known.value_or(0) >= 0, "an integer cannot be raised to a negative power");
  // An exponent of 64 or more would overflow for any base above 1.
  constexpr double most_bits = 6;
  const double bits = known ? std::ceil(std::log2(std::max(*known, 1.0) + 1)) : most_bits;
  Wire result = base.scalar(1);
  for (int bit = 0; bit < bits; ++bit) {
    const Wire is_set = exponent % exponent.scalar(2);
    result = result * (is_set * (base - 1) + 1);
    exponent = exponent / 2;
    base = base * base;
  }
  return result;
}

// A bit shift as a multiplication or division by a power of two. It is done in two halves, since
// the power for a shift by the full width would itself overflow.
Wire shifted(BinaryFunction step, Wire x, Wire count) {
  const auto width = static_cast<double>(8 * size_of(x.dtype()));
  const Wire whole = count.scalar(width);
  count = int64(select(count < 0, whole, minimum(count, whole)));
  const Wire exponents = arange(count.scalar(width / 2 + 1));
  const Wire powers =
      cast(binary(BinaryFunction::shift_left, count.scalar(1), exponents), x.dtype());
  return binary(step, binary(step, x, take_nonnegative(powers, count / 2)),
                take_nonnegative(powers, count - count / 2));
}

Wire decompose_binary(NodeWriter& node, const ops::Binary& op) {
  using enum BinaryFunction;
  const Wire a = node[0];
  const Wire b = node[1];
  switch (op.function) {
    case floor_divide:
      return is_float(a.dtype())
                 ? floor(a / b)
                 : a / b -
                       cast(~equal(binary(floor_modulo, a, b), binary(remainder, a, b)), a.dtype());
    case floor_modulo: {
      const Wire rest = binary(remainder, a, b);
      return select(rest * sign(b) < 0, rest + b, rest);
    }
    case remainder:
      return is_float(a.dtype()) ? sign(a) * binary(floor_modulo, abs(a), abs(b)) : a - a / b * b;
    case minimum: return select(a < b, a, b);
    case maximum: return select(b < a, a, b);
    case atan2: return angle_of(a, b);
    case prelu: return select(a < 0, a * b, a);
    case power: return is_float(a.dtype()) ? Wire() : integer_power(a, b);
    case shift_left: return shifted(multiply, a, b);
    case shift_right: return shifted(floor_divide, a, b);
    default: return {};
  }
}

Wire decompose_compare(NodeWriter& node, const ops::Compare& op) {
  using enum ops::Compare::Relation;
  const Wire a = node[0];
  const Wire b = node[1];
  switch (op.relation) {
    case not_equal: return ~netlift::equal(a, b);
    case less_equal: return (a < b) | netlift::equal(a, b);
    case greater_equal: return (b < a) | netlift::equal(a, b);
    default: return {};
  }
}

// The operations of each formula come in the order that runtimes' fusion passes recognise.
Wire decompose_activation(NodeWriter& node, const ops::Activate& op) {
  using enum Activation::Kind;
  const auto [kind, alpha, beta] = op.activation;
  const Wire x = node[0];
  switch (kind) {
    case identity: return x;
    case clip: return clamped(x, x.scalar(alpha), x.scalar(beta));
    case positive_part: return only_where(x.scalar(0) < x, x);
    case leaky_relu: return select(x < 0, x * alpha, x);
    case elu: return select(x < 0, unary(UnaryFunction::expm1, x) * alpha, x) * beta;
    case hard_sigmoid: return activate({clip, 0, 1}, x * alpha + beta);
    case hard_swish: return x * activate({hard_sigmoid, alpha, beta}, x);
    case swish: return x * activate({sigmoid}, x);
    case gelu: return x * (unary(UnaryFunction::erf, x / std::numbers::sqrt2) + 1) * 0.5;
    case gelu_tanh: {
      const Wire inner = (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi);
      return x * (activate({tanh}, inner) + 1) * 0.5;
    }
    case softplus: return relu(x) + log1p(exp(-abs(x)));
    case softsign: return x / (abs(x) + 1);
    case mish: return x * activate({tanh}, activate({softplus}, x));
    default: return {};
  }
}

}  // namespace

bool is_standard_hard_swish(const Activation& activation) {
  return std::abs(activation.alpha * 6 - 1) < 1e-6 && activation.beta == 0.5;
}

void add_elementwise_decompositions(TranslationTable& table) {
  table.add_each(decompose_unary, decompose_binary, decompose_compare, decompose_activation);
  table.add<ops::Reinterpret>([](NodeWriter& node, const ops::Reinterpret& op) {
    return is_integer(op.as) && is_integer(node[0].dtype()) ? cast(node[0], op.as) : Wire();
  });
}

}  // namespace netlift::write
