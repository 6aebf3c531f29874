#include "runtime/shapes.h"

#include <algorithm>

#include "base/fail.h"
#include "graph/infer.h"
#include "ops/require.h"
#include "ops/shape_of.h"
#include "tensor/extents.h"

namespace netlift::runtime {
namespace {

bool reads_only_shape(const Node& node) { return node.op.as<ops::ShapeOf>() != nullptr; }

bool has_same_elements(const Tensor& a, const Tensor& b) {
  return std::ranges::equal(a.bytes(), b.bytes());
}

// The facts of a node's outputs when they are shape values, each with its constant.
std::vector<Fact> compute(const Node& node, std::span<const Fact* const> facts) {
  if (reads_only_shape(node)) return infer(node.op, Facts(facts));
  std::vector<Tensor> inputs;
  inputs.reserve(facts.size());
  for (const Fact* fact : facts)
    inputs.push_back(fact != nullptr ? fact->constant.tensor() : Tensor());
  std::vector<Fact> outputs;
  for (const Tensor& output : run_op(node.op, inputs)) outputs.push_back(Fact::of(output));
  return outputs;
}

}  // namespace

bool is_small(const Graph& graph, Value value) {
  const Shape& shape = graph.shape(value);
  return shape.is_fixed() && shape.size().number() <= max_traced_elements;
}

// A Require does not fold, so that its check is never lost. Here the check is made all the same.
bool can_run_early(const Node& node) {
  return node.op.traits().folds || node.op.as<ops::Require>() != nullptr;
}

Shapes::Entry::Entry(Fact known)
    : fact(std::move(known)), sizes(fact.shape.sizes()), size(product(sizes)) {}

std::int64_t Shapes::bytes(Value value) const {
  return size(value) * static_cast<std::int64_t>(size_of(fact(value).dtype));
}

ShapeSolver::ShapeSolver(const Graph& graph) : graph_(graph), is_shape_value_(graph.value_count()) {
  find_shape_values();
  fixed_.entries_.resize(graph.value_count());
  for (Value value{0}; value.index < std::ssize(fixed_.entries_); ++value.index) {
    const Fact& fact = graph.fact(value);
    if (!fact.shape.is_fixed() || computes(value)) continue;
    fixed_.entries_[value.index] =
        std::make_shared<const Shapes::Entry>(fact.constant ? fact : Fact{fact.dtype, fact.shape});
  }
  const auto varies = [&](Value value) { return value && !fixed_.has(value); };
  for (const Node& node : graph.nodes()) {
    if (std::ranges::any_of(node.inputs, varies) || std::ranges::any_of(node.outputs, varies)) {
      varying_nodes_.push_back(&node);
    }
  }
}

void ShapeSolver::find_shape_values() {
  const auto is_known = [&](Value value) {
    return !value || graph_.fact(value).constant || computes(value);
  };
  const auto mark = [&](Value value) {
    if (!is_known(value)) is_shape_value_[value.index] = true;
  };
  const auto computes_any = [&](const Node& node) {
    return std::ranges::any_of(node.outputs, [&](Value value) { return computes(value); });
  };
  // Backwards: whatever a shape is computed from.
  for (auto node = graph_.nodes().rbegin(); node != graph_.nodes().rend(); ++node) {
    const bool needs_values = computes_any(*node) && !reads_only_shape(*node);
    for (int index = 0; index < std::ssize(node->inputs); ++index) {
      if (needs_values || node->op.traits().is_shape_input(index)) mark(node->inputs[index]);
    }
  }
  // Forwards: the small values that follow from those and from shapes.
  const auto is_small_here = [&](Value value) { return is_small(graph_, value); };
  for (const Node& node : graph_.nodes()) {
    const bool follows = can_run_early(node) && std::ranges::all_of(node.inputs, is_known) &&
                         std::ranges::all_of(node.outputs, is_small_here);
    if (follows || reads_only_shape(node) || computes_any(node)) {
      std::ranges::for_each(node.outputs, mark);
    }
  }
}

bool ShapeSolver::fits(const Shapes& shapes, Value input, const Tensor& given) const {
  return shapes.has(input) && shapes[input] == given.shape() &&
         (!computes(input) || has_same_elements(shapes.fact(input).constant.tensor(), given));
}

bool ShapeSolver::fits(const Shapes& shapes, std::span<const Tensor> inputs) const {
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (!fits(shapes, graph_.inputs()[index].value, inputs[index])) return false;
  }
  return true;
}

bool ShapeSolver::solve_node(const Node& node, Shapes& shapes,
                             std::vector<const Fact*>& facts) const {
  facts.clear();
  for (const Value input : node.inputs) facts.push_back(input ? &shapes.fact(input) : nullptr);
  const bool has_elements = computes(node.outputs[0]);
  std::vector<Fact> outputs =
      has_elements ? compute(node, facts) : infer_types(node.op, Facts(facts));

  for (std::size_t index = 0; index < outputs.size(); ++index) {
    Fact& output = outputs[index];
    const Value value = node.outputs[index];
    if (!output.shape.is_fixed() || !may_equal(output.shape, graph_.shape(value))) return false;
    auto& entry = shapes.entries_[value.index];
    const bool is_unchanged = entry && entry->fact.shape == output.shape &&
                              (!has_elements || has_same_elements(entry->fact.constant.tensor(),
                                                                  output.constant.tensor()));
    if (!is_unchanged) entry = std::make_shared<const Shapes::Entry>(std::move(output));
  }
  return true;
}

Shapes ShapeSolver::of_inputs(std::span<const Tensor> inputs, const Shapes& earlier) const {
  Shapes shapes = earlier;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto& [name, value] = graph_.inputs()[index];
    const Tensor& given = inputs[index];
    if (fits(earlier, value, given)) continue;
    Fact fact = computes(value) ? Fact::of(given.clone()) : Fact{given.dtype(), given.shape()};
    // Rewrites relied on the sizes that the graph declares, so no others may be planned for.
    require(may_equal(graph_.shape(value), fact.shape), "the input \"", name, "\" must have shape ",
            graph_.shape(value), ", not ", given.shape());
    shapes.entries_[value.index] = std::make_shared<const Shapes::Entry>(std::move(fact));
  }
  return shapes;
}

std::optional<Shapes> ShapeSolver::solve(std::span<const Tensor> inputs,
                                         const Shapes& earlier) const {
  Shapes shapes = of_inputs(inputs, earlier);
  const auto is_kept = [&](Value value) { return !value || shapes.is_kept_from(earlier, value); };
  const bool is_first = &earlier == &fixed_;
  std::vector<const Fact*> facts;
  for (const Node* node : varying_nodes_) {
    if (!is_first && std::ranges::all_of(node->inputs, is_kept)) continue;
    try {
      if (!solve_node(*node, shapes, facts)) return std::nullopt;
    } catch (const Error& error) {
      fail(*node, ": ", error);
    }
  }
  return shapes;
}

}  // namespace netlift::runtime
