#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_set>

#include "read/tensorflow/flow/schedule.h"
#include "read/tensorflow/flow/structure.h"

namespace netlift::tensorflow {
namespace {

// One side of a `tf.cond`, nested in the branch with the index `outer`. Branch 0 stands for the
// whole region.
struct Branch {
  int outer = 0;
  Edge condition;
  int side = 0;
  int depth = 0;

  auto operator<=>(const Branch&) const = default;
};

// The innermost branch that a node is in.
struct NodePosition {
  int branch = 0;
  // The largest number of Merge nodes on any path to the node. Merges of the same level cannot
  // depend on each other, so they can become one If.
  int level = 0;
};

// Identifies the Merges that can share an If: their level, their false branch and their true
// branch.
using MergeGroup = std::tuple<int, int, int>;

// Works out which branch each node is in, and replaces each group of Merges by an If.
class BranchFinder {
 public:
  explicit BranchFinder(const Region& region) : body_(*region.body), given_(given_edges(region)) {}

  void run(const std::vector<int>& order) {
    for (const int node : order) visit(node);
    // Lower levels come first, so nested conditions are already If nodes when the branch around
    // them is extracted.
    for (const auto& [group, merges] : groups_) add_if(group, merges);
  }

 private:
  bool is_switch(int node) const {
    return is_op(body_.nodes[node], "Switch") && body_.nodes[node].operand_count() == 2;
  }

  int branch_of(Edge edge) {
    if (given_.contains(edge)) return 0;
    const int outer = positions_[edge.node].branch;
    if (!is_switch(edge.node) || edge.is_control() || edge.port > 1) return outer;
    Edge condition = body_.nodes[edge.node].inputs[1];
    // The Switches of one `tf.cond` may reach their condition through Identity nodes. The search
    // stops at an edge that is fed, whose value no longer equals its input's.
    for (int step = 0; step < longest_chain && !given_.contains(condition); ++step) {
      const NodeDef& node = body_.nodes[condition.node];
      if (node.op != "Identity" || node.inputs.size() != 1 || node.inputs[0].is_control()) break;
      condition = node.inputs[0];
    }
    const Branch branch{outer, condition, edge.port, branches_[outer].depth + 1};
    const auto [position, is_new] = numbers_.emplace(branch, branches_.size());
    if (is_new) branches_.push_back(branch);
    return position->second;
  }

  void visit(int number) {
    const NodeDef& node = body_.nodes[number];
    NodePosition position;
    for (const Edge input : node.inputs) {
      const int branch = branch_of(input);
      if (branches_[branch].depth > branches_[position.branch].depth) position.branch = branch;
      position.level = std::max(position.level, positions_[input.node].level);
    }
    if (is_op(node, "Merge") && node.inputs.size() == 2 && node.operand_count() == 2) {
      const int first = branch_of(node.inputs[0]);
      const int second = branch_of(node.inputs[1]);
      const Branch& a = branches_[first];
      const Branch& b = branches_[second];
      if (a.depth == b.depth && a.outer == b.outer && a.condition == b.condition &&
          a.side != b.side) {
        position = {a.outer, position.level + 1};
        groups_[{position.level, a.side == 0 ? first : second, a.side == 0 ? second : first}]
            .push_back(number);
      }
    }
    positions_[number] = position;
  }

  // The edges through which values enter a branch on their way to `results`, each mapped to its
  // source outside the branch. A control edge from outside maps to itself.
  std::map<Edge, Edge> incoming_edges(int branch, std::vector<Edge> pending) {
    std::map<Edge, Edge> found;
    std::unordered_set<int> seen;
    while (!pending.empty()) {
      const Edge edge = pending.back();
      pending.pop_back();
      const std::vector<Edge>& inputs = body_.nodes[edge.node].inputs;
      if (branch_of(edge) != branch) {
        found[edge] = edge;
      } else if (positions_[edge.node].branch != branch) {
        // The node is a Switch. Its control inputs become those of the If.
        found[edge] = inputs[0];
        for (const Edge input : std::span(inputs).subspan(2)) found[input] = input;
      } else if (seen.insert(edge.node).second) {
        pending.insert(pending.end(), inputs.begin(), inputs.end());
      }
    }
    return found;
  }

  void add_if(const MergeGroup& group, const std::vector<int>& merges) {
    const auto [level, otherwise, then] = group;
    const int number = body_.append({body_.nodes[merges[0]].name + "/If", "If"});
    positions_[number] = {branches_[then].outer, level};
    std::array<Region, 2> sides{Region{&body_}, Region{&body_}};
    for (int port = 0; port < std::ssize(merges); ++port) {
      NodeDef& merge = body_.nodes[merges[port]];
      for (const Edge input : merge.inputs) {
        sides[branch_of(input) == then ? 0 : 1].results.push_back(input);
      }
      turn_into_identity(merge, {{number, port}});
    }
    std::map<Edge, Edge> entering = incoming_edges(then, sides[0].results);
    entering.merge(incoming_edges(otherwise, sides[1].results));

    NodeDef& node = body_.nodes[number];
    node.inputs = {branches_[then].condition};
    for (const auto& [edge, source] : entering) {
      node.inputs.push_back(source);
      for (Region& side : sides) (edge.is_control() ? side.done : side.parameters).push_back(edge);
    }
    std::stable_partition(node.inputs.begin(), node.inputs.end(),
                          [](Edge edge) { return !edge.is_control(); });
    for (Region& side : sides) {
      // TensorFlow runs the whole branch even if a result is unused, and it may write variables.
      for (const Edge result : side.results) side.effects.push_back({result.node, Edge::control});
      node.regions.push_back(std::make_shared<Region>(std::move(side)));
    }
  }

  static constexpr int longest_chain = 64;

  Body& body_;
  std::set<Edge> given_;
  std::vector<Branch> branches_{Branch{}};
  std::map<Branch, int> numbers_;
  std::unordered_map<int, NodePosition> positions_;
  std::map<MergeGroup, std::vector<int>> groups_;
};

}  // namespace

void functionalize_branches(const Region& region) { BranchFinder(region).run(schedule(region)); }

}  // namespace netlift::tensorflow
