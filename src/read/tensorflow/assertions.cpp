#include "read/tensorflow/assertions.h"

#include <algorithm>

#include "ops/require.h"
#include "ops/unsupported.h"

namespace netlift::tensorflow {
namespace {

// For each value, whether it depends on an unsupported node, or on an input that no output needs.
std::vector<bool> needs_more_than(const Graph& graph, const std::vector<Port>& outputs) {
  std::vector<bool> is_needed(graph.value_count());
  for (const Port& output : outputs) is_needed[output.value.index] = true;
  const auto has_any_of = [](const std::vector<Value>& values, const std::vector<bool>& marks) {
    return std::ranges::any_of(values, [&](Value value) { return value && marks[value.index]; });
  };
  const auto mark = [](const std::vector<Value>& values, std::vector<bool>& marks) {
    for (const Value value : values) {
      if (value) marks[value.index] = true;
    }
  };
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (has_any_of(node->outputs, is_needed)) mark(node->inputs, is_needed);
  }
  std::vector<bool> needs_more(graph.value_count());
  for (const Port& input : graph.inputs()) {
    needs_more[input.value.index] = !is_needed[input.value.index];
  }
  for (const Node& node : graph.nodes()) {
    const bool is_unsupported = node.op.as<ops::Unsupported>() != nullptr;
    if (is_unsupported || has_any_of(node.inputs, needs_more)) mark(node.outputs, needs_more);
  }
  return needs_more;
}

}  // namespace

Wire add_checks(Graph& graph, const std::vector<Assertion>& assertions) {
  Wire passed(graph, graph.add_constant(Tensor::of<bool>({}, {true})));
  for (const auto& [holds, otherwise] : assertions) {
    passed = emit(ops::Require{otherwise}, {passed, holds});
  }
  return passed;
}

void guard_outputs(Graph& graph, std::vector<Port>& outputs, std::vector<Assertion> assertions) {
  if (assertions.empty()) return;
  const std::vector<bool> needs_more = needs_more_than(graph, outputs);
  std::erase_if(assertions,
                [&](const Assertion& each) { return needs_more[each.holds.value().index]; });
  if (assertions.empty()) return;
  graph.set_origin(std::make_shared<const Origin>(Origin{"node", "assertions", "Assert"}));
  // The checks are chained on a scalar, so that an output is copied only once.
  const Wire passed = add_checks(graph, assertions);
  for (Port& output : outputs) {
    output.value = emit(ops::Require{}, {Wire(graph, output.value), passed}).value();
  }
}

}  // namespace netlift::tensorflow
