#include "ops/unsupported.h"

#include <set>

#include "base/fail.h"

namespace netlift::ops {

std::vector<DType> Unsupported::dtypes(Facts /*in*/) const {
  std::vector<DType> result;
  result.reserve(outputs.size());
  for (const Fact& output : outputs) result.push_back(output.dtype);
  return result;
}

std::vector<Shape> Unsupported::shapes(Facts /*in*/) const {
  std::vector<Shape> result;
  result.reserve(outputs.size());
  for (const Fact& output : outputs) result.push_back(output.shape);
  return result;
}

void Unsupported::run(Inputs /*in*/, Outputs /*out*/) const { fail(kind, reason); }

namespace {

// The unsupported nodes that the outputs depend on, in subgraphs too, apart from those that only
// follow from another.
std::vector<const Node*> blocking_nodes(const Graph& graph) {
  std::vector<const Node*> found;
  std::vector<const Graph*> graphs{&graph};
  for (std::size_t next = 0; next < graphs.size(); ++next) {
    const std::vector<int> uses = count_uses(*graphs[next]);
    for (const Node& node : graphs[next]->nodes()) {
      if (!is_live(node, uses)) continue;
      for (const Subgraph& subgraph : node.op.subgraphs()) graphs.push_back(subgraph.get());
      const auto* unsupported = node.op.as<Unsupported>();
      if (unsupported != nullptr && !unsupported->reason.empty()) found.push_back(&node);
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> blockers(const Graph& graph) {
  std::vector<std::string> lines;
  std::set<std::string> seen;
  for (const Node* node : blocking_nodes(graph)) {
    std::string line = text(*node, ": ", node->op.as<Unsupported>()->reason);
    if (seen.insert(line).second) lines.push_back(std::move(line));
  }
  return lines;
}

ErrorKind blocking_kind(const Graph& graph) {
  std::set<ErrorKind> kinds;
  for (const Node* node : blocking_nodes(graph)) kinds.insert(node->op.as<Unsupported>()->kind);
  return kinds.size() == 1 ? *kinds.begin() : ErrorKind::unsupported;
}

}  // namespace netlift::ops
