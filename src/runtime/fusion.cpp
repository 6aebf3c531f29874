#include "runtime/fusion.h"

#include <algorithm>

#include "ops/activate.h"
#include "ops/binary.h"
#include "runtime/function_names.h"

namespace netlift::runtime {

// A node runs only if a run needs its elements. One that is read for its shape alone does not.
Grouping::Grouping(const Graph& graph, const ShapeSolver& solver)
    : graph_(graph),
      uses_(graph.value_count()),
      readers_(graph.value_count()),
      is_pending_(graph.value_count()) {
  for (const Port& output : graph.outputs()) ++uses_[output.value.index];
  const auto is_needed = [&](Value value) {
    return uses(value) > 0 && !constant(value) && !solver.computes(value);
  };
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (std::ranges::none_of(node->outputs, is_needed)) continue;
    is_pending_[node->outputs[0].index] = true;
    for (const Value input : node->inputs) {
      if (!input) continue;
      ++uses_[input.index];
      readers_[input.index].push_back(&*node);
    }
  }
  for (std::vector<const Node*>& readers : readers_) std::ranges::reverse(readers);
}

const Node* Grouping::follower(const FusedNodes& group) const {
  const Value output = group.outputs()[0];
  if (uses(output) != 1 || readers(output).empty()) return nullptr;
  return is_pending(*readers(output)[0]) ? readers(output)[0] : nullptr;
}

void Grouping::fuse(FusedNodes& group, std::string_view name) const {
  group.nodes.push_back(follower(group));
  group.functions.push_back(name);
}

// The follower's other operand, if the follower is `function` and keeps the output's shape.
Value Grouping::other_operand(const FusedNodes& group, BinaryFunction function) const {
  const Node* node = follower(group);
  const ops::Binary* binary = node != nullptr ? node->op.as<ops::Binary>() : nullptr;
  const Value output = group.outputs()[0];
  if (binary == nullptr || binary->function != function ||
      !are_likely_equal(graph_.shape(node->outputs[0]), graph_.shape(output))) {
    return {};
  }
  return node->inputs[node->inputs[0] == output ? 1 : 0];
}

Constant Grouping::fuse_channel_constant(FusedNodes& group, BinaryFunction function, int axes,
                                         std::string_view name) const {
  const Value operand = other_operand(group, function);
  if (!operand || !constant(operand)) return {};
  const Sizes& sizes = constant(operand).shape();
  for (int axis = 0; axis < std::ssize(sizes) - axes; ++axis) {
    if (sizes[axis] != 1) return {};
  }
  const Shape& output = graph_.shape(group.outputs()[0]);
  const Shape channels = output.part(output.rank() - axes, output.rank());
  if (!channels.is_fixed()) return {};
  group.channel_sizes = channels.sizes();
  fuse(group, name);
  return constant(operand);
}

void Grouping::fuse_scale(FusedNodes& group, int axes) const {
  group.scale = fuse_channel_constant(group, BinaryFunction::multiply, axes, "scale");
}

void Grouping::fuse_bias(FusedNodes& group, int axes) const {
  group.bias = fuse_channel_constant(group, BinaryFunction::add, axes, "bias");
}

void Grouping::fuse_residual(FusedNodes& group) const {
  const Value operand = other_operand(group, BinaryFunction::add);
  if (!operand) return;
  const Shape& output = graph_.shape(group.outputs()[0]);
  Shape added = graph_.shape(operand);
  while (added.rank() < output.rank()) added = join({1}, added);
  if (!are_likely_equal(added, output)) return;
  fuse(group, "residual");
  group.residual = operand;
  group.inputs.push_back(operand);
}

void Grouping::fuse_activation(FusedNodes& group) const {
  const Node* node = follower(group);
  const ops::Activate* activate = node != nullptr ? node->op.as<ops::Activate>() : nullptr;
  if (activate == nullptr) return;
  fuse(group, name_of(activate->activation));
  group.activation = activate->activation;
}

bool are_likely_equal(const Shape& a, const Shape& b) {
  return std::ranges::equal(a.dims(), b.dims(),
                            [](const Dim& x, const Dim& y) { return (x == 1) == (y == 1); });
}

}  // namespace netlift::runtime
