#include "eval/evaluate.h"

#include <utility>

#include "base/fail.h"
#include "eval/control_flow.h"
#include "graph/infer.h"

namespace netlift {
namespace {

// Holds each value from its making to its last use.
class Frame {
 public:
  explicit Frame(const Graph& graph)
      : graph_(graph), uses_left_(count_uses(graph)), tensors_(graph.value_count()) {}

  bool is_needed(Value value) const { return uses_left_[value.index] > 0; }

  void put(Value value, Tensor tensor) {
    if (is_needed(value)) tensors_[value.index] = std::move(tensor);
  }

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

std::vector<Tensor> initial_states(const Graph& graph) {
  std::vector<Tensor> states;
  for (const State& state : graph.states()) states.push_back(state.initial.tensor());
  return states;
}

std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs,
                             std::vector<Tensor>& states) {
  require(inputs.size() == graph.inputs().size(), "the graph has ", graph.inputs().size(),
          " inputs but ", inputs.size(), " were given");
  Frame frame(graph);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    frame.put(graph.inputs()[index].value, inputs[index]);
  }
  std::vector<std::size_t> live_states;
  for (std::size_t index = 0; index < states.size(); ++index) {
    const Value current = graph.states()[index].current;
    if (frame.is_needed(current)) live_states.push_back(index);
    frame.put(current, states[index]);
  }

  for (const Node& node : graph.nodes()) frame.run(node);

  std::vector<Tensor> outputs;
  for (const Port& output : graph.outputs()) outputs.push_back(frame.take(output.value));
  // A state outlives the run, so it must not share elements with the caller's tensors.
  for (const std::size_t index : live_states) {
    states[index] = frame.take(graph.states()[index].next).clone();
  }
  return outputs;
}

std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs) {
  std::vector<Tensor> states = initial_states(graph);
  return evaluate(graph, inputs, states);
}

}  // namespace netlift
