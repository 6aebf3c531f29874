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

void Unsupported::run(Inputs /*in*/, Outputs /*out*/) const {
  fail(ErrorKind::unsupported, reason);
}

std::vector<std::string> blockers(const Graph& graph) {
  std::vector<std::string> lines;
  std::set<std::string> seen;
  std::vector<const Graph*> graphs{&graph};
  for (std::size_t next = 0; next < graphs.size(); ++next) {
    const std::vector<int> uses = count_uses(*graphs[next]);
    for (const Node& node : graphs[next]->nodes()) {
      if (!is_live(node, uses)) continue;
      for (const Subgraph& subgraph : node.op.subgraphs()) graphs.push_back(subgraph.get());
      const auto* unsupported = node.op.as<Unsupported>();
      if (unsupported == nullptr || unsupported->reason.empty()) continue;
      std::string line = text(node, ": ", unsupported->reason);
      if (seen.insert(line).second) lines.push_back(std::move(line));
    }
  }
  return lines;
}

}  // namespace netlift::ops
