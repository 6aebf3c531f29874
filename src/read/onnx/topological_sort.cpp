#include <set>

#include "base/fail.h"
#include "read/onnx/definitions.h"

namespace netlift::onnx {
namespace {

std::vector<std::string> names_read_by(const NodeDef& node) {
  std::vector<std::string> names = node.inputs;
  names.insert(names.end(), node.captures.begin(), node.captures.end());
  std::erase(names, "");
  return names;
}

std::set<std::string> inputs_and_initializers(const GraphDef& graph) {
  std::set<std::string> names;
  for (const ValueInfo& input : graph.inputs) {
    require(input.name.empty() || names.insert(input.name).second, "two inputs are named \"",
            input.name, "\"");
  }
  for (const auto& [name, value] : graph.initializers) names.insert(name);
  return names;
}

}  // namespace

// The standard requires a file to be sorted, but ONNX Runtime does not, so graph editors write
// files that are not. This is Kahn's algorithm. Taking the lowest ready index keeps a sorted file's
// order.
std::vector<std::string> sort_topologically(GraphDef& graph) {
  std::set<std::string> produced;
  const std::set<std::string> predefined = inputs_and_initializers(graph);
  for (const NodeDef& node : graph.nodes) {
    for (const std::string& name : node.outputs) {
      require(name.empty() || (produced.insert(name).second && !predefined.contains(name)),
              "two tensors are named \"", name, "\"");
    }
  }

  std::set<std::string> outer(graph.outputs.begin(), graph.outputs.end());
  std::map<std::string, std::vector<std::size_t>> consumers;
  std::vector<int> missing_inputs(graph.nodes.size());
  std::set<std::size_t> ready;
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string& name : names_read_by(graph.nodes[index])) {
      outer.insert(name);
      if (!produced.contains(name)) continue;
      consumers[name].push_back(index);
      ++missing_inputs[index];
    }
    if (missing_inputs[index] == 0) ready.insert(index);
  }

  std::vector<NodeDef> ordered;
  while (!ready.empty()) {
    ordered.push_back(std::move(graph.nodes[ready.extract(ready.begin()).value()]));
    for (const std::string& name : ordered.back().outputs) {
      for (const std::size_t consumer : consumers[name]) {
        if (--missing_inputs[consumer] == 0) ready.insert(consumer);
      }
      consumers.erase(name);
    }
  }
  if (!consumers.empty()) fail("\"", consumers.begin()->first, "\" depends on a cycle of nodes");
  graph.nodes = std::move(ordered);

  std::erase_if(outer, [&](const std::string& name) {
    return produced.contains(name) || predefined.contains(name);
  });
  return {outer.begin(), outer.end()};
}

}  // namespace netlift::onnx
