#include "model/subnetwork.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "graph/rewrite.h"

namespace netlift {
namespace {

// For each value of the graph, whether `last` depends on it.
std::vector<bool> needed_for(const Graph& graph, Value last) {
  std::vector<bool> is_needed(graph.value_count());
  is_needed[last.index] = true;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (std::ranges::none_of(node->outputs, [&](Value v) { return is_needed[v.index]; })) continue;
    for (const Value input : node->inputs) {
      if (input) is_needed[input.index] = true;
    }
  }
  return is_needed;
}

}  // namespace

Value copy_subnetwork(const Network& source, Value last, Network& copy,
                      const InputMaker& make_input) {
  const std::vector<bool> is_needed = needed_for(source.graph, last);
  for (const State& state : source.graph.states()) {
    require(!is_needed[state.current.index], "the tensor depends on the state \"", state.name,
            "\", so one example would change the next");
  }
  // `splice` returns only the copies of outputs, so each layer's tensors are marked as outputs.
  Graph marked = source.graph;
  for (SourceLayer layer : source.layers) {
    std::erase_if(layer.outputs, [&](const Port& port) { return !is_needed[port.value.index]; });
    for (const auto& [name, value] : layer.outputs) marked.add_output(name, value);
    if (!layer.outputs.empty()) copy.layers.push_back(std::move(layer));
  }
  marked.add_output({}, last);

  std::vector<Value> inputs;
  copy.unneeded_inputs = source.unneeded_inputs;
  copy.limits = source.limits;
  std::set<std::string> dropped;
  for (const auto& [name, value] : marked.inputs()) {
    inputs.push_back(make_input(copy.graph, name, marked.dtype(value), marked.shape(value)));
    if (is_needed[value.index]) continue;
    copy.unneeded_inputs.push_back(name);
    dropped.insert(name);
  }
  const std::vector<Value> found = splice(copy.graph, marked, inputs);
  copy.graph.drop_inputs([&](const Port& input) { return dropped.contains(input.name); });
  auto next = found.begin() + std::ssize(source.graph.outputs());
  for (SourceLayer& layer : copy.layers) {
    for (Port& port : layer.outputs) port.value = *next++;
  }
  return found.back();
}

}  // namespace netlift
