#pragma once

#include <optional>
#include <vector>

#include "compose/wire.h"
#include "graph/rewrite.h"
#include "ops/binary.h"

// Looking back from a value at the nodes that compute it.

namespace netlift::passes {

/// A node whose operator is a T. It converts to false if there is none.
template <Operator T>
struct Match {
  const T* op = nullptr;
  std::vector<Wire> inputs;

  explicit operator bool() const { return op != nullptr; }
  const T* operator->() const { return op; }
};

std::vector<Wire> wires(Graph& graph, const std::vector<Value>& values);

/// The size of the node's smallest epsilon, or infinity if it has none. Any activation's bound
/// counts as one, and any constant operand that holds one number throughout, unless it is 0.
double least_epsilon(const Graph& graph, const Node& node);

/// An epsilon below this is a denormal in float32, or a weight could easily scale it into one.
inline constexpr double nearly_denormal = 1e-35;

/// The node that the rule is asked about.
template <Operator T>
Match<T> match(const RewriteSite& site) {
  const T* op = site.op.as<T>();
  return op != nullptr ? Match<T>{op, wires(site.graph, site.inputs)} : Match<T>{};
}

/// The node that computes `x`.
template <Operator T>
Match<T> match(Wire x) {
  const Node* node = x ? x.graph().producer(x.value()) : nullptr;
  const T* op = node != nullptr ? node->op.as<T>() : nullptr;
  return op != nullptr ? Match<T>{op, wires(x.graph(), node->inputs)} : Match<T>{};
}

/// The two operands of a Binary. A constant operand of a commutative function is `right`.
struct Operands {
  Wire left;
  Wire right;

  explicit operator bool() const { return bool(left); }

  /// What `find(a, b)` makes of the operands in this order, or else in the other.
  template <class Find>
  auto either_way(Find find) const -> decltype(find(left, right)) {
    if (!left) return {};
    auto found = find(left, right);
    return found ? found : find(right, left);
  }
};
Operands operands_of(const Match<ops::Binary>& node, BinaryFunction function);

/// The same for the node that computes `y`.
inline Operands operands_of(Wire y, BinaryFunction function) {
  return operands_of(match<ops::Binary>(y), function);
}

/// If `y` is `function(x)`, that x.
Wire argument_of(Wire y, UnaryFunction function);
Wire argument_of(Wire y, const Activation& activation);

/// If `y` is x squared, however that is spelled, that x.
Wire squared_in(Wire y);

/// True if both are present and are one value.
inline bool same(Wire a, Wire b) { return a && a.value() == b.value(); }

inline bool is_constant(Wire x) { return x && x.fact().constant; }

/// The number in a constant that adds no axes when it is broadcast against `beside`.
std::optional<double> scalar_beside(Wire constant, Wire beside);

/// The number that fills `x`, if that is a single one repeated to some shape.
std::optional<double> fill_of(Wire x);
std::optional<double> fill_of(const Constant& constant);

/// The node that the rule is asked about, as its one output.
inline Wire result_of(const RewriteSite& site) { return {site.graph, site.outputs[0]}; }

/// Adds nodes under the origin of the node that computes a value, for as long as it lives.
class OriginOf {
 public:
  explicit OriginOf(Wire x);
  OriginOf(const OriginOf&) = delete;
  OriginOf& operator=(const OriginOf&) = delete;
  ~OriginOf() { graph_.set_origin(std::move(previous_)); }

 private:
  Graph& graph_;
  std::shared_ptr<const Origin> previous_;
};

}  // namespace netlift::passes
