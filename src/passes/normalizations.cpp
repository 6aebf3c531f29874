#include "ops/normalize.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

using enum BinaryFunction;

// Matches a mean that keeps its axes, and so broadcasts against its own input.
Match<ops::Reduce> mean_in(Wire y) {
  Match<ops::Reduce> node = match<ops::Reduce>(y);
  return node && node->kind == ops::Reduce::Kind::mean && node->keeps_axes ? node
                                                                           : Match<ops::Reduce>{};
}

bool is_mean_of(Wire y, Wire x, const Axes& axes) {
  const Match<ops::Reduce> mean = mean_in(y);
  return mean && same(mean.inputs[0], x) && mean->axes == axes;
}

// Returns x if `y` is `x - mean(x)`.
Wire centered_in(Wire y, const Axes& axes) {
  const auto [x, mean] = operands_of(y, subtract);
  return is_mean_of(mean, x, axes) ? x : Wire();
}

// `scale / sqrt(variance(x) + epsilon)`, where the scale may be absent.
struct Spread {
  Wire x;
  ops::Normalize op;
  Wire scale;

  explicit operator bool() const { return bool(x); }

  Wire normalized() const {
    const Wire y = emit(op, {x});
    return scale ? y * scale : y;
  }

  bool divides(Wire numerator) const {
    return x && same(op.centers ? centered_in(numerator, op.axes) : numerator, x);
  }
};

Spread from_padded_variance(Wire y) {
  const auto [variance, constant] = operands_of(y, add);
  const std::optional<double> epsilon = scalar_beside(constant, variance);
  const Match<ops::Reduce> mean = mean_in(variance);
  if (!epsilon || !mean) return {};
  const Wire deviation = squared_in(mean.inputs[0]);
  const Wire x = centered_in(deviation, mean->axes);
  return {x ? x : deviation, {mean->axes, *epsilon, bool(x)}};
}

Spread from_deviation(Wire y) { return from_padded_variance(argument_of(y, UnaryFunction::sqrt)); }

Spread from_inverse(Wire y) {
  Wire scale;
  if (const Operands product = operands_of(y, multiply); is_constant(product.right)) {
    y = product.left;
    scale = product.right;
  }
  const Operands quotient = operands_of(y, divide);
  const Wire deviation = scalar_beside(quotient.left, quotient.right) == 1
                             ? quotient.right
                             : argument_of(y, UnaryFunction::reciprocal);
  Spread spread = deviation ? from_deviation(deviation)
                            : from_padded_variance(argument_of(y, UnaryFunction::rsqrt));
  spread.scale = scale;
  return spread;
}

// Matches (x - mean) * inverse, where `inverse` is the scale over the standard deviation.
Wire as_product(Wire numerator, Wire inverse) {
  const Spread spread = from_inverse(inverse);
  return spread.divides(numerator) ? spread.normalized() : Wire();
}

// x * inverse + (offset - mean * inverse), or the same with `-mean * inverse + offset` or no
// offset.
Wire as_sum(Wire scaled, Wire shift) {
  return operands_of(scaled, multiply).either_way([&](Wire x, Wire inverse) {
    const Spread spread = from_inverse(inverse);
    if (!same(spread.x, x) || !spread.op.centers) return Wire();
    const Operands difference = operands_of(shift, subtract);
    const Operands sum = operands_of(shift, add);
    const Wire offset = difference ? difference.left : sum.right;
    const Wire term = difference ? difference.right : sum ? sum.left : shift;
    const bool cancels_mean = operands_of(term, multiply).either_way([&](Wire mean, Wire factor) {
      return same(factor, inverse) &&
             is_mean_of(difference ? mean : argument_of(mean, UnaryFunction::negate), x,
                        spread.op.axes);
    });
    if (!cancels_mean) return Wire();
    return offset ? spread.normalized() + offset : spread.normalized();
  });
}

}  // namespace

Wire recognize_normalization(const RewriteSite& site) {
  const Wire y = result_of(site);
  if (!is_float(y.dtype())) return {};
  if (const auto [numerator, deviation] = operands_of(y, divide); numerator) {
    const Spread spread = from_deviation(deviation);
    return spread.divides(numerator) ? spread.normalized() : Wire();
  }
  if (const Operands product = operands_of(y, multiply)) return product.either_way(as_product);
  return operands_of(y, add).either_way(as_sum);
}

}  // namespace netlift::passes
