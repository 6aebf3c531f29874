#include <set>

#include "base/fail.h"
#include "read/onnx/definitions.h"

namespace netlift::onnx {
namespace {

std::vector<std::string> reads_of(const NodeDef& node) {
  std::vector<std::string> names = node.inputs;
  names.insert(names.end(), node.captures.begin(), node.captures.end());
  std::erase(names, "");
  return names;
}

std::set<std::string> inputs_and_initializers(const GraphDef& graph) {
  std::set<std::string> names;
  for (const Declaration& input : graph.inputs) {
    require(input.name.empty() || names.insert(input.name).second, "two inputs are named \"",
            input.name, "\"");
  }
  for (const auto& [name, value] : graph.initializers) names.insert(name);
  return names;
}

}  // namespace

// The standard demands this order of a file, but ONNX Runtime does not, so graph editors break it.
std::vector<std::string> order_nodes(GraphDef& graph) {
  std::set<std::string> made;
  const std::set<std::string> given = inputs_and_initializers(graph);
  for (const NodeDef& node : graph.nodes) {
    for (const std::string& name : node.outputs) {
      require(name.empty() || (made.insert(name).second && !given.contains(name)),
              "two tensors are named \"", name, "\"");
    }
  }

  std::set<std::string> outer(graph.outputs.begin(), graph.outputs.end());
  std::map<std::string, std::vector<std::size_t>> waiting;
  std::vector<int> lacking(graph.nodes.size());
  std::set<std::size_t> ready;
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string& name : reads_of(graph.nodes[index])) {
      outer.insert(name);
      if (!made.contains(name)) continue;
      waiting[name].push_back(index);
      ++lacking[index];
    }
    if (lacking[index] == 0) ready.insert(index);
  }

  std::vector<NodeDef> ordered;
  while (!ready.empty()) {
    ordered.push_back(std::move(graph.nodes[ready.extract(ready.begin()).value()]));
    for (const std::string& name : ordered.back().outputs) {
      for (const std::size_t reader : waiting[name]) {
        if (--lacking[reader] == 0) ready.insert(reader);
      }
      waiting.erase(name);
    }
  }
  if (!waiting.empty()) fail("\"", waiting.begin()->first, "\" depends on a cycle of nodes");
  graph.nodes = std::move(ordered);

  std::erase_if(
      outer, [&](const std::string& name) { return made.contains(name) || given.contains(name); });
  return {outer.begin(), outer.end()};
}

}  // namespace netlift::onnx
