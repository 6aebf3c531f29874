#include "passes/match.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "ops/repeat.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

#include "ops/activate.h"
#include "ops/unary.h"

namespace netlift::passes {

std::vector<Wire> wires(Graph& graph, const std::vector<Value>& values) {
  std::vector<Wire> result;
  result.reserve(values.size());
  for (const Value value : values) result.emplace_back(graph, value);
  return result;
}

Operands operands_of(const Match<ops::Binary>& node, BinaryFunction function) {
  using enum BinaryFunction;
  if (!node || node->function != function) return {};
  const bool commutes =
      function == add || function == multiply || function == minimum || function == maximum;
  if (commutes && is_constant(node.inputs[0])) return {node.inputs[1], node.inputs[0]};
  return {node.inputs[0], node.inputs[1]};
}

Wire argument_of(Wire y, UnaryFunction function) {
  const auto node = match<ops::Unary>(y);
  return node && node->function == function ? node.inputs[0] : Wire();
}

Wire argument_of(Wire y, const Activation& activation) {
  const auto node = match<ops::Activate>(y);
  return node && node->activation == activation ? node.inputs[0] : Wire();
}

Wire squared_in(Wire y) {
  if (const Operands power = operands_of(y, BinaryFunction::power)) {
    return scalar_beside(power.right, power.left) == 2 ? power.left : Wire();
  }
  if (const Operands product = operands_of(y, BinaryFunction::multiply)) {
    return same(product.left, product.right) ? product.left : Wire();
  }
  return argument_of(y, UnaryFunction::square);
}

std::optional<double> fill_of(const Constant& constant) {
  if (!constant.has_values() || product(constant.shape()) == 0) return std::nullopt;
  const Tensor values = constant.tensor();
  const ElementReader<double> reader(values);
  for (std::int64_t at = 1; at < values.size(); ++at) {
    if (reader[at] != reader[0]) return std::nullopt;
  }
  return reader[0];
}

std::optional<double> fill_of(Wire x) {
  if (const auto repeated = match<ops::Expand>(x)) return repeated.inputs[0].fact().scalar();
  return is_constant(x) ? fill_of(x.fact().constant) : std::nullopt;
}

std::optional<double> scalar_beside(Wire constant, Wire beside) {
  if (!is_constant(constant)) return std::nullopt;
  const int rank = beside.shape().is_ranked() ? beside.rank() : 0;
  return constant.rank() <= rank ? constant.fact().scalar() : std::nullopt;
}

double least_epsilon(const Graph& graph, const Node& node) {
  // A product's large weight is no epsilon, and would have to be read from its file.
  const std::int64_t most_looked_at = node.op.traits().elementwise ? INT64_MAX : 2000;
  double least = HUGE_VAL;
  const auto include = [&](double number) {
    if (number != 0) least = std::min(least, std::abs(number));
  };
  if (const auto* op = node.op.as<ops::Activate>()) {
    include(op->activation.alpha);
    include(op->activation.beta);
  }
  for (const Value input : node.inputs) {
    if (!input || !graph.fact(input).constant) continue;
    for (const Constant& source : graph.fact(input).constant.held_sources()) {
      if (is_float(source.dtype()) && product(source.shape()) <= most_looked_at)
        include(fill_of(source).value_or(0));
    }
  }
  return least;
}

OriginOf::OriginOf(Wire x) : graph_(x.graph()), previous_(graph_.origin()) {
  if (const Node* node = graph_.producer(x.value())) graph_.set_origin(node->origin);
}

}  // namespace netlift::passes
