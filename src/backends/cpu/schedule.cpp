#include "runtime/lower.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "runtime/bands.h"

namespace netlift::runtime {

// Each is in the file of its name under steps/.
LoweringRule lower_concat, lower_winograd, lower_depthwise, lower_convolution, lower_matmul,
    lower_recurrent, lower_normalize, lower_softmax, lower_reduce, lower_pool, lower_resize,
    lower_transpose, lower_elementwise, lower_half_cast;

namespace {

// Each rule sees the whole graph before the next does, so one that fuses more must come earlier.
constexpr LoweringRule* rules[] = {
    lower_depthwise, lower_winograd,  lower_convolution, lower_matmul, lower_concat,
    lower_recurrent, lower_normalize, lower_softmax,     lower_reduce, lower_pool,
    lower_resize,    lower_transpose, lower_elementwise,
};

std::optional<Step> try_rule(LoweringRule* rule, const Lowering& lowering, const Node& node) {
  try {
    return rule(lowering, node);
  } catch (const Error& error) {
    fail(node, ": ", error);
  }
}

Step reference_step(const Node& node) {
  Step step{.kernel = text("reference ", node.op.name()), .nodes = {&node}};
  for (const Value input : node.inputs) step.read(input);
  return step;
}

}  // namespace

Schedule lower(const Graph& graph, const kernels::Target& target, Sizing sizing) {
  Lowering lowering(graph, target, sizing);
  Schedule schedule;
  std::vector<const Node*> candidates;
  for (const Node& node : graph.nodes()) {
    if (lowering.suits_kernels(node)) candidates.push_back(&node);
  }
  for (LoweringRule* rule : rules) {
    for (const Node* node : candidates) {
      if (!lowering.is_pending(*node)) continue;
      if (std::optional<Step> step = try_rule(rule, lowering, *node)) {
        lowering.claim(*step);
        schedule.steps.push_back(std::move(*step));
      }
    }
  }

  for (std::int32_t index = 0; std::cmp_less(index, graph.value_count()); ++index) {
    schedule.storage.push_back({index});
  }
  for (const Node& node : graph.nodes()) {
    if (!lowering.is_pending(node)) continue;
    if (node.op.traits().reshapes && has_fixed_shapes(graph, node)) {
      schedule.storage[node.outputs[0].index] = schedule.storage[node.inputs[0].index];
    } else if (std::optional<Step> cast = lower_half_cast(lowering, node)) {
      schedule.steps.push_back(std::move(*cast));
    } else {
      schedule.steps.push_back(reference_step(node));
    }
  }

  // Only a step's last node is read from outside, and all that the step reads comes before it.
  std::ranges::sort(schedule.steps, comes_before,
                    [](const Step& step) { return step.nodes.back(); });
  join_into_bands(schedule, graph, target);
  return schedule;
}

Sizing sizing_of(const Graph& simplified) {
  const auto is_fixed = [&](const Port& input) {
    const Shape& shape = simplified.shape(input.value);
    return shape.is_ranked() && (shape.rank() == 0 || shape.with(0, 1).is_fixed());
  };
  return std::ranges::all_of(simplified.inputs(), is_fixed) ? Sizing::fixed : Sizing::free;
}

}  // namespace netlift::runtime
