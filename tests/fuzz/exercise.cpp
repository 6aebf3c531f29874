#include "fuzz/exercise.h"

#include <algorithm>

#include "fuzz/target.h"
#include "graph/rewrite.h"
#include "model/loaded_model.h"
#include "ops/unsupported.h"

namespace netlift::fuzz {
namespace {

// A valid model with more work than this would run long enough to be mistaken for a hang.
constexpr std::int64_t max_macs = 5'000'000;

// Drops the outputs that depend on an unsupported layer. Otherwise one such layer would keep the
// rest of a mutated model from being run.
Model without_blocked_outputs(const Model& model) {
  const Network& source = ModelAccess::loaded(model).network;
  Network network{.limits = source.limits};
  Graph& graph = network.graph;
  std::vector<Value> inputs;
  for (const auto& [name, value] : source.graph.inputs()) {
    inputs.push_back(graph.add_input(name, source.graph.dtype(value), source.graph.shape(value)));
  }
  const std::vector<Value> outputs = splice(graph, source.graph, inputs);
  std::vector<bool> is_blocked(graph.value_count());
  for (const Node& node : graph.nodes()) {
    const bool blocks =
        node.op.as<ops::Unsupported>() != nullptr ||
        std::ranges::any_of(node.inputs, [&](Value in) { return in && is_blocked[in.index]; });
    for (const Value output : node.outputs) is_blocked[output.index] = blocks;
  }
  for (const Value output : outputs) {
    if (!is_blocked[output.index]) graph.add_output(text(graph.outputs().size()), output);
  }
  return ModelAccess::model_of(model.name(), std::move(network));
}

Tensor input_for(const Model& model, const TensorInfo& input, std::span<const NamedTensor> known) {
  const auto found = std::ranges::find(known, input.name, &NamedTensor::name);
  const bool is_fixed = input.shape && std::ranges::count(*input.shape, free_size) == 0;
  if (found == known.end() || (is_fixed && found->tensor.shape() != *input.shape)) {
    return model.random_input(input.name);
  }
  return found->tensor.cast(input.dtype);
}

}  // namespace

void exercise(const Model& model, std::span<const NamedTensor> known) {
  model.json();
  if (model.macs().value_or(0) > max_macs) return;
  const Model runnable = model.unsupported().empty() ? model : without_blocked_outputs(model);
  std::vector<Tensor> inputs;
  for (const TensorInfo& input : model.inputs()) inputs.push_back(input_for(model, input, known));
  for (const bool reference : {false, true}) {
    attempt([&] { Session(runnable, {.threads = 1, .reference = reference}).run(inputs); });
  }
}

}  // namespace netlift::fuzz
