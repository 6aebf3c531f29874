#include "read/tensorflow/flow/schedule.h"

#include <unordered_map>

#include "base/fail.h"

namespace netlift::tensorflow {

bool is_op(const NodeDef& node, std::string_view op) {
  const std::string_view own = node.op;
  return own == op || (own.starts_with("Ref") && own.substr(3) == op);
}

std::set<Edge> given_edges(const Region& region) {
  std::set<Edge> given(region.done.begin(), region.done.end());
  for (const Edge edge : region.parameters) given.insert({edge, {edge.node, Edge::control}});
  return given;
}

std::vector<int> schedule(const Body& body, std::span<const Edge> ends,
                          const std::set<Edge>& given) {
  struct Visit {
    int node;
    std::size_t next_input = 0;
  };
  std::vector<Edge> roots(ends.begin(), ends.end());
  std::unordered_map<int, bool> is_finished;
  std::vector<Visit> path;
  const auto reach = [&](Edge edge) {
    if (given.contains(edge)) return;
    const NodeDef& node = body.nodes[edge.node];
    const auto [state, is_new] = is_finished.emplace(edge.node, false);
    require(is_new || state->second, ErrorKind::bad_model, "the graph has a cycle: node \"",
            node.name, "\" depends on itself");
    if (node.dangling_input) {
      fail(ErrorKind::bad_model, "node \"", node.name, "\" (", node.op, ") reads \"",
           *node.dangling_input, "\", which does not exist");
    }
    if (is_new) path.push_back({edge.node});
  };

  std::vector<int> order;
  for (std::size_t root = 0; root < roots.size(); ++root) {
    reach(roots[root]);
    while (!path.empty()) {
      Visit& visit = path.back();
      const NodeDef& node = body.nodes[visit.node];
      if (visit.next_input == node.inputs.size()) {
        is_finished[visit.node] = true;
        order.push_back(visit.node);
        path.pop_back();
        continue;
      }
      const Edge input = node.inputs[visit.next_input++];
      if (is_op(node, "Merge") && is_op(body.nodes[input.node], "NextIteration")) {
        roots.push_back(input);
      } else {
        reach(input);
      }
    }
  }
  return order;
}

std::vector<int> schedule(const Region& region) {
  std::vector<Edge> ends = region.results;
  ends.insert(ends.end(), region.effects.begin(), region.effects.end());
  return schedule(*region.body, ends, given_edges(region));
}

}  // namespace netlift::tensorflow
