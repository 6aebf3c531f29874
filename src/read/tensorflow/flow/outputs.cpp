#include "read/tensorflow/flow/outputs.h"

#include <algorithm>
#include <bitset>

#include "read/tensorflow/file/ports.h"
#include "read/tensorflow/flow/schedule.h"

namespace netlift::tensorflow {
namespace {

using Words = std::initializer_list<std::string_view>;

// One bit for each of the graph's inputs. Those past the 64th share the last bit.
using InputSet = std::bitset<64>;

bool has_any(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

bool is_any(std::string_view text, Words words) { return std::ranges::count(words, text) > 0; }

bool is_gradient(const NodeDef& node) {
  return has_any(node.op, {"Apply"}) || (has_any(node.name, {"gradient"}) &&
                                         has_any(node.name, {"_grad/", "gradients/", "_tape/"}));
}

// True for a node that serves training, saving or logging. Its inputs may still be the model's
// outputs, but nothing computed from it is.
bool is_training_support(const NodeDef& node) {
  const bool is_keras_scope = node.name.starts_with("loss/") || node.name.starts_with("metrics/");
  return is_gradient(node) || (is_keras_scope && node.op != "Const") ||
         has_any(node.op, {"Summary", "Save", "Restore", "ShardedFilename", "MergeV2Checkpoints",
                           "IsVariableInit", "VarIsInit"});
}

bool is_never_an_output(const Body& body, const NodeDef& node) {
  if (node.op == "Identity" && node.operand_count() == 1) {
    if (is_op(body.nodes[node.inputs[0].node], "Switch")) return true;
  }
  return node.is_variable() ||
         has_any(node.op, {"Placeholder", "Switch", "Enter", "NextIteration"}) ||
         is_any(node.op, {"Const", "NoOp", "Assert", "ControlTrigger", "PrintV2", "LoopCond"}) ||
         has_any(node.op, {"Assign", "Iterator", "Dataset", "Queue", "HashTable", "InitializeTable",
                           "LookupTableImport"});
}

// All nodes, each after its inputs. Edges that close a cycle are ignored.
std::vector<int> topological_order(const Body& body) {
  std::vector<int> order;
  std::vector<int> next_input(body.nodes.size(), -1);
  for (int root = 0; root < std::ssize(body.nodes); ++root) {
    for (std::vector<int> path(next_input[root] < 0 ? 1 : 0, root); !path.empty();) {
      const NodeDef& node = body.nodes[path.back()];
      int& next = next_input[path.back()] = std::max(next_input[path.back()], 0);
      if (next == std::ssize(node.inputs)) {
        order.push_back(path.back());
        path.pop_back();
      } else if (const int input = node.inputs[next++].node;
                 next_input[input] < 0 && !is_op(body.nodes[input], "NextIteration")) {
        path.push_back(input);
      }
    }
  }
  return order;
}

// What a node's value is computed from.
struct Dependencies {
  InputSet inputs;
  bool has_weights = false;
  bool is_training_support = false;
};

std::span<const Edge> operands(const NodeDef& node) {
  return std::span(node.inputs).first(node.operand_count());
}

class DependencyAnalysis {
 public:
  explicit DependencyAnalysis(const Body& body) : body_(body), nodes_(body.nodes.size()) {
    // Each sweep carries the dependencies once more around the graph's loops.
    constexpr int sweeps = 3;
    const std::vector<int> order = topological_order(body);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (const int number : order) trace(number);
    }
  }

  const Dependencies& of(int node) const { return nodes_[node]; }

  // Each output of an iterator is an input of its own.
  Dependencies of(Edge edge) {
    const std::string& op = body_.nodes[edge.node].op;
    if (!is_any(op, {"Placeholder", "PlaceholderV2", "IteratorGetNext"})) return of(edge.node);
    const std::size_t bit = inputs_.emplace(edge, inputs_.size()).first->second;
    return {InputSet().set(std::min(bit, InputSet().size() - 1))};
  }

 private:
  void trace(int number) {
    const NodeDef& node = body_.nodes[number];
    Dependencies& own = nodes_[number] = {{}, node.is_variable(), is_training_support(node)};
    for (const Edge input : operands(node)) {
      const Dependencies source = of(input);
      own.is_training_support |= source.is_training_support;
      if (is_any(node.op, {"Shape", "ShapeN", "Size", "Rank"})) continue;
      own.inputs |= source.inputs;
      own.has_weights |= source.has_weights;
      // A Switch's condition is not part of its value.
      if (is_op(node, "Switch")) break;
    }
  }

  const Body& body_;
  std::vector<Dependencies> nodes_;
  std::map<Edge, std::size_t> inputs_;
};

// The network's real inputs: those that are combined with a weight, or added to a layer's result.
// The other inputs are taken for labels and learning rates, which only a loss reads.
InputSet network_inputs(const Body& body, DependencyAnalysis& dependencies) {
  InputSet inputs;
  for (int number = 0; number < std::ssize(body.nodes); ++number) {
    const NodeDef& node = body.nodes[number];
    const Dependencies& own = dependencies.of(number);
    if (own.is_training_support || !own.has_weights || has_any(node.op, {"Assign"})) continue;
    for (const Edge edge : operands(node)) {
      const Dependencies operand = dependencies.of(edge);
      if (!has_any(node.op, {"Add"})) {
        if (operand.has_weights && operand.inputs.none()) inputs |= own.inputs;
      } else if (!operand.has_weights) {
        inputs |= operand.inputs;
      }
    }
  }
  return inputs;
}

// The nodes of `kept` on which no other kept node depends.
std::vector<int> final_nodes(const Body& body, const std::vector<bool>& kept) {
  std::vector<bool> is_read(body.nodes.size());
  std::vector<int> pending;
  for (int number = 0; number < std::ssize(kept); ++number) {
    if (kept[number]) pending.push_back(number);
  }
  std::vector<int> last = pending;
  while (!pending.empty()) {
    const NodeDef& node = body.nodes[pending.back()];
    pending.pop_back();
    for (const Edge input : node.inputs) {
      if (!is_read[input.node]) pending.push_back(input.node);
      is_read[input.node] = true;
    }
  }
  std::erase_if(last, [&](int number) { return is_read[number]; });
  return last;
}

// For each node, whether it is only used to compute a condition to assert, or a value to assign or
// to log. Such a node is not an output.
std::vector<bool> serves_only_effects(const Body& body) {
  std::vector<bool> serves(body.nodes.size());
  std::vector<bool> is_read_otherwise(body.nodes.size());
  const std::vector<int> order = topological_order(body);
  for (auto number = order.rbegin(); number != order.rend(); ++number) {
    const NodeDef& node = body.nodes[*number];
    serves[*number] = serves[*number] && !is_read_otherwise[*number];
    const bool is_effect = serves[*number] || has_any(node.op, {"Assert", "Assign", "Summary"});
    for (const Edge input : operands(node))
      (is_effect ? serves : is_read_otherwise)[input.node] = true;
  }
  return serves;
}

}  // namespace

FoundOutputs find_outputs(const Body& body) {
  DependencyAnalysis dependencies(body);
  const std::vector<bool> serves_effects = serves_only_effects(body);
  const InputSet labels = ~network_inputs(body, dependencies);
  const auto final_nodes_where = [&](auto qualifies) {
    std::vector<bool> kept(body.nodes.size());
    for (int number = 0; number < std::ssize(kept); ++number) {
      kept[number] = !dependencies.of(number).is_training_support && !serves_effects[number] &&
                     !is_never_an_output(body, body.nodes[number]) &&
                     qualifies(dependencies.of(number));
    }
    return final_nodes(body, kept);
  };

  FoundOutputs found{.is_training_graph = std::ranges::any_of(body.nodes, is_gradient)};
  std::vector<int> nodes;
  if (std::ranges::any_of(body.nodes, &NodeDef::is_variable)) {
    nodes = final_nodes_where([&](const Dependencies& own) {
      const bool is_loss = own.has_weights && (own.inputs & labels).any();
      return own.inputs.any() && (!found.is_training_graph || (own.has_weights && !is_loss));
    });
  }
  if (nodes.empty()) nodes = final_nodes_where([](const Dependencies&) { return true; });
  // This leaves only a graph that is a cycle or has nothing but constants.
  if (nodes.empty()) nodes = {static_cast<int>(body.nodes.size()) - 1};
  for (const int node : nodes) {
    for (int port = 0; port < useful_port_count(body.nodes[node]); ++port) {
      found.edges.push_back({node, port});
    }
  }
  return found;
}

}  // namespace netlift::tensorflow
