#include "ops/activate.h"

#include <cmath>
#include <numbers>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

// Unlike std::clamp it keeps NaN, and the upper bound wins if the two cross.
double clip(double x, double low, double high) {
  const double raised = x < low ? low : x;
  return raised > high ? high : raised;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double softplus(double x) { return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))); }

double gelu_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

}  // namespace

double activate(const Activation& activation, double x) {
  using Kind = Activation::Kind;
  const auto [kind, alpha, beta] = activation;
  switch (kind) {
    case Kind::identity: break;
    case Kind::clip: return clip(x, alpha, beta);
    case Kind::positive_part: return x > 0 ? x : 0;
    case Kind::leaky_relu: return x >= 0 ? x : alpha * x;
    case Kind::elu: return beta * (x > 0 ? x : alpha * std::expm1(x));
    case Kind::sigmoid: return sigmoid(x);
    case Kind::tanh: return std::tanh(x);
    case Kind::hard_sigmoid: return clip(alpha * x + beta, 0, 1);
    case Kind::hard_swish: return x * clip(alpha * x + beta, 0, 1);
    case Kind::swish: return x * sigmoid(x);
    case Kind::gelu: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Kind::gelu_tanh: return gelu_tanh(x);
    case Kind::softplus: return softplus(x);
    case Kind::softsign: return x / (1 + std::abs(x));
    case Kind::mish: return x * std::tanh(softplus(x));
  }
  return x;
}

std::vector<DType> Activate::dtypes(Facts in) const { return {float_dtype(in, 1)}; }

std::vector<Shape> Activate::shapes(Facts in) const { return {in[0].shape}; }

void Activate::run(Inputs in, Outputs out) const {
  const ElementReader<double> x(in[0]);
  const ElementWriter<double> y(out[0]);
  for (std::int64_t i = 0; i < in[0].size(); ++i) y.set(i, activate(activation, x[i]));
}

}  // namespace netlift::ops
