#include "backends/cpu/schedule.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/steps/lowering.h"
#include "base/fail.h"

namespace netlift::cpu {
namespace {

// Each rule sees the whole graph before the next does, so one that fuses more must come earlier.
constexpr LoweringRule* float_rules[] = {
    lower_depthwise, lower_winograd,  lower_line_winograd, lower_convolution,
    lower_matmul,    lower_attention, lower_recurrent,     lower_normalize,
    lower_softmax,   lower_pool,      lower_resize,
};
constexpr LoweringRule* other_rules[] = {
    lower_elementwise, lower_reduce, lower_copy,  lower_concat, lower_transpose, lower_pad,
    lower_gather,      lower_view,   lower_range, lower_top_k,  lower_fourier,   lower_half_cast};

// False only if the step's shapes are all fixed, and it cannot take them. A later rule, or the
// reference code, then gets the node.
bool may_launch(const Step& step, const Shapes& fixed, const kernels::Target& target) {
  const auto is_fixed = [&](Value value) { return !value || fixed.has(value); };
  const bool has_free_sizes = !std::ranges::all_of(step.nodes, [&](const Node* node) {
    return std::ranges::all_of(node->inputs, is_fixed) &&
           std::ranges::all_of(node->outputs, is_fixed);
  });
  return has_free_sizes || gives_nothing(step, fixed) || launch_of(step, fixed, target);
}

std::vector<Step> choose_steps(Lowering& lowering, const Shapes& fixed) {
  std::vector<Step> steps;
  const auto try_rule = [&](LoweringRule* rule, const Node& node) {
    if (!lowering.is_pending(node)) return;
    try {
      std::optional<Step> step = rule(lowering, node);
      if (!step || !may_launch(*step, fixed, lowering.target())) return;
      for (const Node* member : step->nodes) lowering.claim(*member);
      for (const Node* member : step->absorbed) lowering.claim(*member);
      steps.push_back(std::move(*step));
    } catch (const Error& error) {
      fail(node, ": ", error);
    }
  };
  std::vector<const Node*> float_nodes;
  for (const Node& node : lowering.graph().nodes()) {
    if (lowering.suits_float_kernels(node)) float_nodes.push_back(&node);
  }
  for (LoweringRule* rule : float_rules) {
    for (const Node* node : float_nodes) try_rule(rule, *node);
  }
  for (const Node& node : lowering.graph().nodes()) {
    for (LoweringRule* rule : other_rules) try_rule(rule, node);
    if (lowering.is_pending(node) && !node.op.traits().reshapes)
      steps.push_back(reference_step(node));
  }
  // Only a step's last node is read from outside, and all that the step reads comes before it.
  std::ranges::sort(steps, runtime::comes_before,
                    [](const Step& step) { return step.nodes.back(); });
  return steps;
}

std::vector<Value> storage_in(const Lowering& lowering) {
  std::vector<Value> storage;
  for (std::int32_t index = 0; std::cmp_less(index, lowering.graph().value_count()); ++index) {
    storage.push_back({index});
  }
  for (const Node& node : lowering.graph().nodes()) {
    if (lowering.is_pending(node) && node.op.traits().reshapes) {
      storage[node.outputs[0].index] = storage[node.inputs[0].index];
    }
  }
  return storage;
}

void find_temporaries(Schedule& schedule, const Graph& graph) {
  constexpr std::int64_t never = -1;
  // By storage.
  std::vector<Schedule::Temporary> spans(graph.value_count(), {{}, never, never});
  schedule.reads.resize(graph.value_count());
  const auto read = [&](Value value, std::int64_t step) -> Schedule::Temporary& {
    const Value storage = schedule.storage_of(value);
    ++schedule.reads[storage.index];
    spans[storage.index].last_step = step;
    return spans[storage.index];
  };
  std::int64_t index = 0;
  for (const Step& step : schedule.steps) {
    for (const Value input : step.inputs) read(input, index);
    for (const Value output : step.outputs()) spans[output.index] = {output, index, index};
    ++index;
  }
  for (const Port& output : graph.outputs()) {
    // Once it lies in the caller's tensor, it needs no place in the arena.
    const bool is_computed = std::exchange(read(output.value, index).first_step, never) != never;
    schedule.is_written_in_place.push_back(is_computed);
  }
  std::erase_if(spans, [](const Schedule::Temporary& span) { return span.first_step == never; });
  schedule.temporaries = std::move(spans);
}

}  // namespace

std::optional<std::size_t> Schedule::temporary_of(Value value) const {
  const auto found =
      std::ranges::lower_bound(temporaries, storage_of(value), {}, &Temporary::value);
  if (found == temporaries.end() || found->value != storage_of(value)) return std::nullopt;
  return found - temporaries.begin();
}

Schedule make_schedule(const Graph& segment, const runtime::ShapeSolver& solver,
                       const runtime::ModelTraits& traits, const kernels::Target& target) {
  Lowering lowering(segment, solver, traits, target);
  Schedule schedule{.steps = choose_steps(lowering, solver.fixed_shapes()),
                    .storage = storage_in(lowering)};
  find_temporaries(schedule, segment);
  return schedule;
}

}  // namespace netlift::cpu
