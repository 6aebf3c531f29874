#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_set>

#include "read/tensorflow/flow/schedule.h"
#include "read/tensorflow/flow/structure.h"

namespace netlift::tensorflow {
namespace {

// One side of a condition, within the branch `outer`. Branch 0 is the region itself.
struct Branch {
  int outer = 0;
  Edge condition;
  int side = 0;
  int depth = 0;

  auto operator<=>(const Branch&) const = default;
};

struct Place {
  int branch = 0;
  // The most Merge nodes on a path to here. Merges of one level cannot depend on each other.
  int level = 0;
};

// Merges that can share an If: their level, and their false and true branches.
using Group = std::tuple<int, int, int>;

class BranchFinder {
 public:
  explicit BranchFinder(const Region& region) : body_(*region.body), given_(given_edges(region)) {}

  void run(const std::vector<int>& order) {
    for (const int node : order) visit(node);
    // Lower levels go first, so a branch's inner branches are If nodes by the time it is cut out.
    for (const auto& [group, merges] : groups_) add_if(group, merges);
  }

 private:
  bool is_switch(int node) const {
    return is_op(body_.nodes[node], "Switch") && body_.nodes[node].operand_count() == 2;
  }

  int branch_of(Edge edge) {
    if (given_.contains(edge)) return 0;
    const int outer = places_[edge.node].branch;
    if (!is_switch(edge.node) || edge.is_control() || edge.port > 1) return outer;
    Edge condition = body_.nodes[edge.node].inputs[1];
    // An identity that is fed no longer equals its input.
    for (int step = 0; step < longest_chain && !given_.contains(condition); ++step) {
      const NodeDef& node = body_.nodes[condition.node];
      if (node.op != "Identity" || node.inputs.size() != 1 || node.inputs[0].is_control()) break;
      condition = node.inputs[0];
    }
    const Branch branch{outer, condition, edge.port, branches_[outer].depth + 1};
    const auto [place, is_new] = numbers_.emplace(branch, branches_.size());
    if (is_new) branches_.push_back(branch);
    return place->second;
  }

  void visit(int number) {
    const NodeDef& node = body_.nodes[number];
    Place place;
    for (const Edge input : node.inputs) {
      const int branch = branch_of(input);
      if (branches_[branch].depth > branches_[place.branch].depth) place.branch = branch;
      place.level = std::max(place.level, places_[input.node].level);
    }
    if (is_op(node, "Merge") && node.inputs.size() == 2 && node.operand_count() == 2) {
      const int first = branch_of(node.inputs[0]);
      const int second = branch_of(node.inputs[1]);
      const Branch& a = branches_[first];
      const Branch& b = branches_[second];
      if (a.depth == b.depth && a.outer == b.outer && a.condition == b.condition &&
          a.side != b.side) {
        place = {a.outer, place.level + 1};
        groups_[{place.level, a.side == 0 ? first : second, a.side == 0 ? second : first}]
            .push_back(number);
      }
    }
    places_[number] = place;
  }

  // The edges through which values enter a branch on their way to `results`, each with its source
  // outside. Control edges from outside are their own sources.
  std::map<Edge, Edge> entrances(int branch, std::vector<Edge> pending) {
    std::map<Edge, Edge> found;
    std::unordered_set<int> seen;
    while (!pending.empty()) {
      const Edge edge = pending.back();
      pending.pop_back();
      const std::vector<Edge>& inputs = body_.nodes[edge.node].inputs;
      if (branch_of(edge) != branch) {
        found[edge] = edge;
      } else if (places_[edge.node].branch != branch) {
        found[edge] = inputs[0];  // A Switch, whose control inputs are the If's.
        for (const Edge input : std::span(inputs).subspan(2)) found[input] = input;
      } else if (seen.insert(edge.node).second) {
        pending.insert(pending.end(), inputs.begin(), inputs.end());
      }
    }
    return found;
  }

  void add_if(const Group& group, const std::vector<int>& merges) {
    const auto [level, otherwise, then] = group;
    const int number = body_.append({body_.nodes[merges[0]].name + "/If", "If"});
    places_[number] = {branches_[then].outer, level};
    std::array<Region, 2> sides{Region{&body_}, Region{&body_}};
    for (int port = 0; port < std::ssize(merges); ++port) {
      NodeDef& merge = body_.nodes[merges[port]];
      for (const Edge input : merge.inputs) {
        sides[branch_of(input) == then ? 0 : 1].results.push_back(input);
      }
      turn_into_identity(merge, {{number, port}});
    }
    std::map<Edge, Edge> entering = entrances(then, sides[0].results);
    entering.merge(entrances(otherwise, sides[1].results));

    NodeDef& node = body_.nodes[number];
    node.inputs = {branches_[then].condition};
    for (const auto& [edge, source] : entering) {
      node.inputs.push_back(source);
      for (Region& side : sides) (edge.is_control() ? side.done : side.parameters).push_back(edge);
    }
    std::stable_partition(node.inputs.begin(), node.inputs.end(),
                          [](Edge edge) { return !edge.is_control(); });
    for (Region& side : sides) {
      // A Merge runs its whole branch, with whatever that writes.
      for (const Edge result : side.results) side.effects.push_back({result.node, Edge::control});
      node.regions.push_back(std::make_shared<Region>(std::move(side)));
    }
  }

  static constexpr int longest_chain = 64;

  Body& body_;
  std::set<Edge> given_;
  std::vector<Branch> branches_{Branch{}};
  std::map<Branch, int> numbers_;
  std::unordered_map<int, Place> places_;
  std::map<Group, std::vector<int>> groups_;
};

}  // namespace

void structure_branches(const Region& region) { BranchFinder(region).run(schedule(region)); }

}  // namespace netlift::tensorflow
