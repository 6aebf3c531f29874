#include "ops/activate.h"
#include "ops/concat.h"
#include "ops/matmul.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

// A dense layer, activation(input * weights + bias), whose weights and bias are constant and whose
// result has only one reader.
struct Dense {
  Wire product;
  Wire input;
  Wire weights;
  Wire bias;
  Activation activation;
};

std::optional<Dense> dense_behind(const RewriteSite& site, Wire y) {
  Dense dense;
  if (const auto activated = match<ops::Activate>(y); activated && site.has_one_use(y.value())) {
    dense.activation = activated->activation;
    y = activated.inputs[0];
  }
  const Operands sum = operands_of(match<ops::Binary>(y), BinaryFunction::add);
  if (sum && is_constant(sum.right) && site.has_one_use(y.value())) {
    dense.bias = sum.right;
    y = sum.left;
  }
  const auto product = match<ops::MatMul>(y);
  if (!product || !site.has_one_use(y.value())) return std::nullopt;
  const Wire weights = product.inputs[1];
  if (!is_constant(weights) || weights.rank() != 2) return std::nullopt;
  if (dense.bias && dense.bias.shape() != Shape{weights.shape()[1]}) return std::nullopt;
  return Dense{y, product.inputs[0], weights, dense.bias, dense.activation};
}

// Weights that float16 holds exactly get a faster kernel, which they would lose if they were merged
// with others.
bool can_merge(const Dense& a, const Dense& b) {
  return a.input.value() == b.input.value() && a.activation == b.activation &&
         bool(a.bias) == bool(b.bias) &&
         a.weights.fact().constant.fits_float16() == b.weights.fact().constant.fits_float16();
}

}  // namespace

Wire merge_products(const RewriteSite& site) {
  const auto node = match<ops::Concat>(site);
  if (!node || node.inputs.size() < 2) return {};
  const Shape& shape = node.inputs[0].shape();
  if (node->axis != -1 && !(shape.is_ranked() && node->axis == shape.rank() - 1)) return {};
  const std::optional<Dense> first = dense_behind(site, node.inputs[0]);
  if (!first) return {};
  std::vector<Wire> weights;
  std::vector<Wire> biases;
  for (const Wire part : node.inputs) {
    const std::optional<Dense> dense = dense_behind(site, part);
    if (!dense || !can_merge(*first, *dense)) return {};
    weights.push_back(dense->weights);
    biases.push_back(dense->bias);
  }
  const OriginOf origin(first->product);
  const Wire y = emit(ops::MatMul{}, {first->input, concat(weights, 1)});
  return activate(first->activation, first->bias ? y + concat(biases, 0) : y);
}

}  // namespace netlift::passes
