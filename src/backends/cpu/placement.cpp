#include "runtime/placement.h"

#include "runtime/memory.h"

namespace netlift::runtime {
namespace {

// What is known about each value that is its own storage.
struct Use {
  // Inputs and states exist before step 0.
  std::int64_t first_step = -1;
  std::int64_t last_step = -1;
  bool has_handle = false;
  bool is_in_output = false;

  bool needs_arena() const { return has_handle || (first_step >= 0 && !is_in_output); }
};

std::vector<Use> find_uses(const Graph& graph, const Schedule& schedule) {
  std::vector<Use> uses(graph.value_count());
  const auto touch = [&](Value value, std::int64_t step, bool as_handle) -> Use& {
    Use& use = uses[schedule.storage[value.index].index];
    use.last_step = step;
    use.has_handle = use.has_handle || as_handle;
    return use;
  };
  std::int64_t index = 0;
  for (const Step& step : schedule.steps) {
    for (const Value input : step.inputs) touch(input, index, !step.bind);
    for (const Value output : step.outputs()) touch(output, index, !step.bind).first_step = index;
    ++index;
  }
  for (const Port& output : graph.outputs()) touch(output.value, index, false);
  for (const State& state : graph.states()) touch(state.next, index, false);
  return uses;
}

}  // namespace

Placement place(const Graph& graph, const Schedule& schedule) {
  std::vector<Use> uses = find_uses(graph, schedule);
  Placement placement{.offsets = std::vector(graph.value_count(), Placement::outside)};
  for (const Port& output : graph.outputs()) {
    Use& use = uses[schedule.storage[output.value.index].index];
    const bool in_place = use.first_step >= 0 && !use.has_handle && !use.is_in_output;
    placement.is_written_in_place.push_back(in_place);
    use.is_in_output = use.is_in_output || in_place;
  }

  std::vector<Value> values;
  std::vector<Lifetime> buffers;
  for (Value value{0}; value.index < std::ssize(uses); ++value.index) {
    const Use& use = uses[value.index];
    const Fact& fact = graph.fact(value);
    if (!use.needs_arena() || !fact.shape.is_fixed()) continue;
    if (fact.constant && use.first_step < 0) continue;
    const auto element_bytes = static_cast<std::int64_t>(size_of(fact.dtype));
    values.push_back(value);
    buffers.push_back({fact.shape.size().number() * element_bytes, use.first_step, use.last_step});
  }
  for (std::int64_t step = 0; step < std::ssize(schedule.steps); ++step) {
    buffers.push_back(
        {schedule.steps[step].scratch_floats * std::int64_t{sizeof(float)}, step, step});
  }

  const ArenaLayout layout = lay_out(buffers);
  auto offset = layout.offsets.begin();
  for (const Value value : values) placement.offsets[value.index] = *offset++;
  placement.scratch_offsets.assign(offset, layout.offsets.end());
  placement.arena_bytes = layout.bytes;
  return placement;
}

}  // namespace netlift::runtime
