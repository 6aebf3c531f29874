#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/activate.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

using enum BinaryFunction;
using Kind = Activation::Kind;

// Files hold constants such as 1/6 rounded to float32, or to a few digits more or less.
bool is_near(double value, double wanted) {
  return std::abs(value - wanted) <= 1e-6 * std::abs(wanted);
}

// A product flattened into one number and a list of tensors, so that patterns match however the
// file brackets the multiplications.
struct Monomial {
  double coefficient = 1;
  std::vector<Wire> factors;

  // Adds the factors of `y`. `x`, the activation's argument, stays one factor even if it is a
  // product itself.
  void include(Wire y, Wire x, int depth = 4) {
    if (depth == 0 || same(y, x)) return factors.push_back(y);
    if (const Wire negated = argument_of(y, UnaryFunction::negate)) {
      coefficient = -coefficient;
      return include(negated, x, depth - 1);
    }
    const Operands quotient = operands_of(y, divide);
    const Operands operands = quotient ? quotient : operands_of(y, multiply);
    const std::optional<double> number = scalar_beside(operands.right, operands.left);
    if (!operands || (quotient && !number)) return factors.push_back(y);
    include(operands.left, x, depth - 1);
    if (!number) return include(operands.right, x, depth - 1);
    coefficient *= quotient ? 1 / *number : *number;
  }
};

Monomial monomial_of(Wire y, Wire x = {}) {
  Monomial monomial;
  monomial.include(y, x);
  return monomial;
}

// True if `y` is `coefficient` times exactly these factors, the first of which is the argument.
bool is_product(Wire y, double coefficient, const std::vector<Wire>& factors) {
  const Monomial found = monomial_of(y, factors[0]);
  return is_near(found.coefficient, coefficient) &&
         std::ranges::is_permutation(found.factors, factors, same);
}

// Returns x if `y` is `coefficient * x`.
Wire scaled_in(Wire y, double coefficient) {
  for (int depth = 1; y && depth <= 2; ++depth) {
    Monomial found;
    found.include(y, {}, depth);
    if (found.factors.size() == 1 && is_near(found.coefficient, coefficient))
      return found.factors[0];
  }
  return {};
}

// Returns x if `y` is `x + number`.
Wire shifted_in(Wire y, double number) {
  const Operands sum = operands_of(y, add);
  return sum && scalar_beside(sum.right, sum.left) == number ? sum.left : Wire();
}

// Returns x if `y` is `x + 0.044715 x^3`, the polynomial in GELU's tanh approximation.
Wire under_gelu_cubic(Wire y) {
  return operands_of(y, add).either_way([](Wire x, Wire cubic) {
    const Operands cube = operands_of(scaled_in(cubic, 0.044715), power);
    const bool is_power = same(cube.left, x) && scalar_beside(cube.right, x) == 3;
    return is_power || is_product(cubic, 0.044715, {x, x, x}) ? x : Wire();
  });
}

// An activation of the form `coefficient * x * gate(x)`.
struct Gated {
  Wire x;
  double coefficient;
  Activation activation;
};

Wire under_shifted_relu6(Wire gate) {
  return shifted_in(argument_of(gate, Activation::relu(6)), 3);
}

Gated gated_by(Wire gate) {
  constexpr double root_half = std::numbers::sqrt2 / 2;
  if (const Wire x = argument_of(gate, Activation{Kind::sigmoid})) return {x, 1, {Kind::swish}};
  if (const auto node = match<ops::Activate>(gate);
      node && node->activation.kind == Kind::hard_sigmoid) {
    return {node.inputs[0], 1, {Kind::hard_swish, node->activation.alpha, node->activation.beta}};
  }
  if (const Wire x = under_shifted_relu6(gate))
    return {x, 1.0 / 6, {Kind::hard_swish, 1.0 / 6, 0.5}};
  if (const Wire x = scaled_in(argument_of(gate, UnaryFunction::erfc), -root_half))
    return {x, 0.5, {Kind::gelu}};
  const Wire odd = shifted_in(gate, 1);
  if (const Wire x = scaled_in(argument_of(odd, UnaryFunction::erf), root_half))
    return {x, 0.5, {Kind::gelu}};
  const Wire cubic =
      scaled_in(argument_of(odd, Activation{Kind::tanh}), std::sqrt(2 / std::numbers::pi));
  if (const Wire x = under_gelu_cubic(cubic)) return {x, 0.5, {Kind::gelu_tanh}};
  return {argument_of(argument_of(gate, Activation{Kind::tanh}), Activation{Kind::softplus}),
          1,
          {Kind::mish}};
}

Wire gated_activation(Wire y) {
  for (const Wire gate : monomial_of(y).factors) {
    const auto [x, coefficient, activation] = gated_by(gate);
    if (x && is_product(y, coefficient, {x, gate})) return activate(activation, x);
  }
  const Wire x = under_shifted_relu6(scaled_in(y, 1.0 / 6));
  return x ? activate({Kind::hard_sigmoid, 1.0 / 6, 0.5}, x) : Wire();
}

// relu(x) + c * relu(-x)
Wire parametric_relu(Wire positive, Wire negative) {
  const Wire x = argument_of(positive, Activation::relu());
  const auto [rectified, slope] = operands_of(negative, multiply);
  const Wire mirrored =
      argument_of(argument_of(rectified, Activation::relu()), UnaryFunction::negate);
  return same(x, mirrored) && is_constant(slope) ? binary(prelu, x, -slope) : Wire();
}

// max(x, slope * x)
Wire leaky_relu(Wire x, Wire scaled) {
  const Operands product = operands_of(scaled, multiply);
  const double slope = same(product.left, x) ? scalar_beside(product.right, x).value_or(0) : 0;
  return slope > 0 && slope < 1 ? activate({Kind::leaky_relu, slope}, x) : Wire();
}

// max(x, low), min(x, high), and one after the other.
Wire clip(Wire y) {
  const Operands raised = operands_of(y, maximum);
  const auto [x, constant] = raised ? raised : operands_of(y, minimum);
  const double bound = scalar_beside(constant, x).value_or(NAN);
  if (std::isnan(bound)) return {};
  const auto inner = match<ops::Activate>(x);
  const bool follows = inner && inner->activation.kind == Kind::clip;
  Activation bounds = follows ? inner->activation : Activation{Kind::clip, -HUGE_VAL, HUGE_VAL};
  if (raised && bound > bounds.beta) return activate({Kind::clip, bound, HUGE_VAL}, x);
  if (raised) bounds.alpha = std::max(bounds.alpha, bound);
  if (!raised) bounds.beta = std::min(bounds.beta, bound);
  return activate(bounds, follows ? inner.inputs[0] : x);
}

}  // namespace

Wire recognize_activation(const RewriteSite& site) {
  const auto* op = site.op.as<ops::Binary>();
  const Wire y = result_of(site);
  if (op == nullptr || !is_float(y.dtype())) return {};
  if (op->function == multiply || op->function == divide) return gated_activation(y);
  if (const auto [x, exponent] = operands_of(y, power); scalar_beside(exponent, x) == 2) {
    return unary(UnaryFunction::square, x);
  }
  if (op->function == add) return operands_of(y, add).either_way(parametric_relu);
  const Wire leaky = operands_of(y, maximum).either_way(leaky_relu);
  return leaky ? leaky : clip(y);
}

}  // namespace netlift::passes
