
#include "base/fail.h"
#include "read/tensorflow/flow/schedule.h"
#include "read/tensorflow/flow/structure.h"

namespace netlift::tensorflow {
namespace {

// TensorFlow 1 passes a loop variable through Enter, Merge and Switch. The Switch's port 0 goes to
// an Exit. Its port 1 goes through the body to a NextIteration, and from there back to the Merge.
struct LoopVariable {
  int enter;
  Edge next;
  std::vector<int> switches;
  std::vector<int> exits;
};

struct Loop {
  std::map<int, LoopVariable> variables;  // By their Merge.
  std::set<int> invariants;               // The Enter nodes that feed no Merge.
  std::optional<int> condition;
};

std::string frame_of(const NodeDef& enter) {
  const Attribute* name = enter.attribute("frame_name");
  require(name != nullptr && !name->texts.empty() && enter.operand_count() == 1, "node \"",
          enter.name, "\" (Enter) names no loop, or has not one input");
  return name->texts[0];
}

class LoopFinder {
 public:
  explicit LoopFinder(const Body& body) : body_(body) {}

  // Must be called in topological order.
  void visit(int number) {
    const NodeDef& node = body_.nodes[number];
    if (is_op(node, "Enter")) loops_[frame_of(node)].invariants.insert(number);
    if (is_op(node, "Merge") && node.operand_count() == 2) visit_merge(number);
    if (is_op(node, "Switch") && node.operand_count() == 2) visit_switch(number);
    if (is_op(node, "Exit") && node.operand_count() == 1) {
      const auto found = switches_.find(node.inputs[0].node);
      if (found != switches_.end() && node.inputs[0].port == 0) {
        found->second->exits.push_back(number);
      }
    }
  }

  const std::map<std::string, Loop>& loops() const { return loops_; }

 private:
  void visit_merge(int number) {
    Edge first = body_.nodes[number].inputs[0];
    Edge next = body_.nodes[number].inputs[1];
    if (is_op(body_.nodes[next.node], "Enter")) std::swap(first, next);
    if (!is_op(body_.nodes[first.node], "Enter")) return;
    if (!is_op(body_.nodes[next.node], "NextIteration")) return;
    Loop& loop = loops_[frame_of(body_.nodes[first.node])];
    loop.invariants.erase(first.node);
    loop.variables[number] = {first.node, next};
    merges_[number] = &loop;
  }

  void visit_switch(int number) {
    const NodeDef& node = body_.nodes[number];
    const auto [merge, port] = node.inputs[0];
    const int condition = node.inputs[1].node;
    if (body_.nodes[condition].op != "LoopCond" || !merges_.contains(merge) || port != 0) return;
    Loop& loop = *merges_.at(merge);
    require(loop.condition.value_or(condition) == condition, "the loop of node \"", node.name,
            "\" has two conditions");
    loop.condition = condition;
    loop.variables.at(merge).switches.push_back(number);
    switches_[number] = &loop.variables.at(merge);
  }

  const Body& body_;
  std::map<std::string, Loop> loops_;
  std::map<int, Loop*> merges_;
  std::map<int, LoopVariable*> switches_;
};

void forward_operand(NodeDef& node) {
  require(node.operand_count() == 1, "node \"", node.name, "\" (", node.op, ") takes one input");
  turn_into_identity(node, {node.inputs[0]});
}

// Returns the new node, whose regions are the loop's condition and its body.
int add_while(Body& body, const std::string& name, const Loop& loop, int condition) {
  const int number = body.append({name, "While"});
  NodeDef& node = body.nodes[number];
  Region loop_body{&body};
  std::vector<Edge> controls;
  const auto add_operand = [&](int enter, int parameter) {
    const std::vector<Edge>& inputs = body.nodes[enter].inputs;
    node.inputs.push_back(inputs[0]);
    controls.insert(controls.end(), inputs.begin() + 1, inputs.end());
    loop_body.parameters.push_back({parameter});
  };
  for (const auto& [merge, variable] : loop.variables) {
    const int port = static_cast<int>(node.inputs.size());
    add_operand(variable.enter, merge);
    loop_body.results.push_back(variable.next);
    // TensorFlow computes every loop variable that the graph reaches, even an unused one, and doing
    // so may write state.
    loop_body.effects.push_back({variable.next.node, Edge::control});
    forward_operand(body.nodes[variable.next.node]);
    for (const int each : variable.switches)
      turn_into_identity(body.nodes[each], {{merge}, {merge}});
    for (const int each : variable.exits) turn_into_identity(body.nodes[each], {{number, port}});
  }
  for (const int enter : loop.invariants) add_operand(enter, enter);
  node.inputs.insert(node.inputs.end(), controls.begin(), controls.end());
  forward_operand(body.nodes[condition]);
  node.regions = {std::make_shared<Region>(Region{&body, loop_body.parameters, {{condition}}}),
                  std::make_shared<Region>(std::move(loop_body))};
  return number;
}

}  // namespace

void turn_into_identity(NodeDef& node, std::vector<Edge> sources) {
  node.op = sources.size() == 1 ? "Identity" : "IdentityN";
  node.attributes.clear();
  sources.insert(sources.end(), node.inputs.begin() + node.operand_count(), node.inputs.end());
  node.inputs = std::move(sources);
}

void functionalize(const Region& region) {
  Body& body = *region.body;
  LoopFinder finder(body);
  for (const int node : schedule(region)) finder.visit(node);
  std::vector<int> added;
  for (const auto& [name, loop] : finder.loops()) {
    if (loop.condition) added.push_back(add_while(body, name, loop, *loop.condition));
  }
  functionalize_branches(region);
  for (const int node : added) {
    for (const auto& part : body.nodes[node].regions) functionalize_branches(*part);
  }
}

}  // namespace netlift::tensorflow
