#include "eval/evaluate.h"

#include <utility>

#include "base/fail.h"
#include "eval/control_flow.h"
#include "eval/states.h"
#include "graph/infer.h"

namespace netlift {
namespace {

// The tensors of one evaluation. Each is freed after its last use, which keeps peak memory low.
class LiveTensors {
 public:
  explicit LiveTensors(const Graph& graph)
      : graph_(graph), uses_left_(count_uses(graph)), tensors_(graph.value_count()) {}

  bool is_needed(Value value) const { return uses_left_[value.index] > 0; }

  void put(Value value, Tensor tensor) {
    if (is_needed(value)) tensors_[value.index] = std::move(tensor);
  }

  // Counts one use of the value.
  Tensor take(Value value) {
    if (!value) return {};
    Tensor& tensor = tensors_[value.index];
    if (!tensor) tensor = graph_.fact(value).constant.tensor();
    return --uses_left_[value.index] == 0 ? std::exchange(tensor, {}) : tensor;
  }

  void run(const Node& node) {
    if (!is_live(node, uses_left_)) return;
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value input : node.inputs) inputs.push_back(take(input));
    try {
      std::vector<Tensor> outputs = run_op(node.op, inputs, run_reference);
      for (std::size_t index = 0; index < outputs.size(); ++index) {
        put(node.outputs[index], std::move(outputs[index]));
      }
    } catch (const Error& error) {
      fail(node, ": ", error);
    }
  }

 private:
  const Graph& graph_;
  std::vector<int> uses_left_;
  std::vector<Tensor> tensors_;
};

}  // namespace

std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs, States& states) {
  require(inputs.size() == graph.inputs().size(), "the graph has ", graph.inputs().size(),
          " inputs but ", inputs.size(), " were given");
  LiveTensors tensors(graph);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    tensors.put(graph.inputs()[index].value, inputs[index]);
  }
  const std::span<const Tensor> current_states = states.for_run(inputs);
  std::vector<std::size_t> live_states;
  for (std::size_t index = 0; index < states.size(); ++index) {
    const Value current = graph.states()[index].current;
    if (tensors.is_needed(current)) live_states.push_back(index);
    tensors.put(current, current_states[index]);
  }

  for (const Node& node : graph.nodes()) tensors.run(node);

  std::vector<Tensor> outputs;
  for (const Port& output : graph.outputs()) outputs.push_back(tensors.take(output.value));
  // A state outlives the run, so it must not share elements with the caller's tensors.
  std::vector<Tensor> next_states(states.size());
  for (const std::size_t index : live_states) {
    next_states[index] = tensors.take(graph.states()[index].next).clone();
  }
  states.advance(next_states);
  return outputs;
}

std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs) {
  States states(graph);
  return evaluate(graph, inputs, states);
}

}  // namespace netlift
