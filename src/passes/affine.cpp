#include <cmath>

#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/matmul.h"
#include "passes/match.h"
#include "passes/rules.h"
#include "tensor/elements.h"

namespace netlift::passes {
namespace {

using enum BinaryFunction;

// A convolution or matrix product with constant weights, and the constant bias after it if there is
// one. The last axis of the weights is that of the output, and only one node reads the result.
// Scales and offsets are folded only into such a product, whose sum is inexact anyway. Elsewhere,
// turning `x / 49` into `x * (1 / 49)` could change what a later floor or comparison gives.
struct Product {
  Wire result;
  Wire bias;
};

bool is_per_channel(Wire constant, Wire y) {
  if (!is_constant(constant) || !y.shape().is_ranked() || constant.rank() > y.rank()) return false;
  const Dim size = constant.shape().size();
  return size == 1 || (size == constant.shape()[-1] && size == y.shape()[-1]);
}

std::optional<Product> product_behind(const RewriteSite& site, Wire y) {
  if (!site.has_one_use(y.value())) return std::nullopt;
  Product product{y};
  if (const Operands sum = operands_of(match<ops::Binary>(y), add)) {
    if (!is_per_channel(sum.right, sum.left) || !site.has_one_use(sum.left.value()))
      return std::nullopt;
    product = {sum.left, sum.right};
  }
  const Wire x = product.result;
  if (!match<ops::Conv>(x) && !match<ops::ConvTranspose>(x) && !match<ops::MatMul>(x))
    return std::nullopt;
  if (!is_constant({site.graph, site.graph.producer(x.value())->inputs[1]})) return std::nullopt;
  return product;
}

// An infinite scale would turn a weight of 0 into NaN.
bool is_finite(Wire constant) {
  if (!constant.fact().constant.has_values()) return true;
  const Tensor values = constant.fact().constant.tensor();
  const ElementReader<double> reader(values);
  for (std::int64_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(reader[i])) return false;
  }
  return true;
}

// True for small weights that are all integers. Those usually count or select, so the product may
// be exact, and folding a scale into them would add rounding errors.
bool has_integer_weights(const Product& product) {
  constexpr std::int64_t max_scanned_size = 4000;
  const Graph& graph = product.result.graph();
  const Constant& weights = graph.fact(graph.producer(product.result.value())->inputs[1]).constant;
  if (!weights.has_values() || Shape(weights.shape()).size().number() > max_scanned_size)
    return false;
  const Tensor values = weights.tensor();
  const ElementReader<double> reader(values);
  for (std::int64_t i = 0; i < values.size(); ++i) {
    if (reader[i] != std::floor(reader[i])) return false;
  }
  return true;
}

Wire scaled(const Product& product, Wire scale) {
  const OriginOf origin(product.result);
  const Node& node = *scale.graph().producer(product.result.value());
  std::vector<Wire> inputs = wires(scale.graph(), node.inputs);
  inputs[1] = inputs[1] * reshape(scale, {-1});
  const Wire y = emit(node.op, inputs);
  return product.bias ? y + product.bias * scale : y;
}

Wire fold_into(const Product& product, BinaryFunction function, Wire constant) {
  if (function == add || function == subtract) {
    const Wire offset = function == add ? constant : -constant;
    return product.result + (product.bias ? product.bias + offset : offset);
  }
  const Wire scale = function == multiply ? constant : 1.0 / constant;
  return is_finite(scale) && !has_integer_weights(product) ? scaled(product, scale) : Wire();
}

// True if the constant is too small to fold safely: a bias would round such an offset away, and
// such a scale would make the weights denormal.
bool would_lose_epsilon(const RewriteSite& site, BinaryFunction function) {
  const double epsilon = least_epsilon(site.graph, *site.graph.producer(site.outputs[0]));
  return epsilon < (function == add || function == subtract ? 1e-5 : nearly_denormal);
}

// Folds past a reshape that splits the last axis of the product, as the projection to several
// attention heads has.
Wire fold_through_reshape(const RewriteSite& site, Wire y, BinaryFunction function, Wire constant) {
  const Node* node = site.graph.producer(y.value());
  if (node == nullptr || !node->op.traits().reshapes || !site.has_one_use(y.value())) return {};
  std::vector<Wire> inputs = wires(site.graph, node->inputs);
  const std::optional<Product> product = product_behind(site, inputs[0]);
  if (!product || !y.shape().is_ranked() || !inputs[0].shape().is_ranked()) return {};
  for (int count = constant.rank(); count <= y.rank(); ++count) {
    const Shape heads = y.shape().part(y.rank() - count, y.rank());
    if (!heads.is_fixed() || heads.size() != inputs[0].shape()[-1]) continue;
    if (broadcast(heads, constant.shape()) != heads) return {};
    inputs[0] =
        fold_into(*product, function, reshape(expand(constant, {y.integers(heads.sizes())}), {-1}));
    return inputs[0] ? emit(node->op, inputs) : Wire();
  }
  return {};
}

}  // namespace

Wire fold_affine(const RewriteSite& site) {
  const auto node = match<ops::Binary>(site);
  if (!node || node->function > divide) return {};
  const auto [y, constant] = operands_of(node, node->function);
  if (!is_constant(constant) || is_constant(y)) return {};
  // The 16-bit floats would round the folded weights too coarsely.
  if ((y.dtype() == DType::float32 || y.dtype() == DType::float64) &&
      !would_lose_epsilon(site, node->function)) {
    const std::optional<Product> product = product_behind(site, y);
    const Wire folded = product && is_per_channel(constant, y)
                            ? fold_into(*product, node->function, constant)
                            : fold_through_reshape(site, y, node->function, constant);
    if (folded) return folded;
  }
  return is_constant(node.inputs[0]) ? binary(node->function, y, constant) : Wire();
}

}  // namespace netlift::passes
