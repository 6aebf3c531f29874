#include <algorithm>
#include <unordered_map>

#include "base/option.h"
#include "read/common/fatal_error.h"
#include "read/tensorflow/flow/schedule.h"
#include "read/tensorflow/translate_node.h"
#include "read/tensorflow/translation.h"

namespace netlift::tensorflow {
namespace {

// True if every part of a node's path is an unnamed call. A SavedModel's signature reaches the
// model through such calls, and they would only clutter the tensors' names.
bool is_signature_wrapper(std::string_view name) {
  for (std::size_t begin = 0, end = 0; end != name.npos; begin = end + 1) {
    end = name.find('/', begin);
    if (name.substr(begin, end - begin).find("PartitionedCall") == name.npos) return false;
  }
  return true;
}

class RegionTranslator {
 public:
  RegionTranslator(GraphScope& scope, const Region& region, const NodeLocation& caller)
      : scope_(scope), translation_(scope.translation), region_(region), caller_(caller) {}

  EdgeValues run(const EdgeValues& arguments, const std::vector<bool>& wanted) {
    require(arguments.size() == region_.parameters.size(), "a function takes ",
            region_.parameters.size(), " arguments but is given ", arguments.size());
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      arguments_.emplace(region_.parameters[at], arguments[at]);
    }
    std::vector<Edge> ends;
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at]) ends.push_back(region_.results[at]);
    }
    ends.insert(ends.end(), region_.effects.begin(), region_.effects.end());
    const std::vector<int> order = schedule(body(), ends, given_edges(region_));
    read_edges_.insert(ends.begin(), ends.end());
    for (const int number : order) {
      read_edges_.insert(body().nodes[number].inputs.begin(), body().nodes[number].inputs.end());
    }
    for (const int number : order) translate_one(number);

    EdgeValues results(wanted.size());
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at]) results[at] = value_at(region_.results[at]);
    }
    return results;
  }

 private:
  const Body& body() const { return *region_.body; }

  const EdgeValue& value_at(Edge edge) const {
    const auto argument = arguments_.find(edge);
    return argument != arguments_.end() ? argument->second : outputs_.at(edge.node).at(edge.port);
  }

  // The name by which the user knows a node. Inside a function it is prefixed with the calling
  // node's name, as when TensorFlow freezes a graph. The prefix is shortened if the node's own name
  // already repeats the caller's name scope and stays unique.
  std::string name_of(const NodeDef& node) const {
    const Body& top = translation_.definitions.body;
    if (&body() == &top) return node.name;
    const std::string_view own = caller_.local_name;
    if (node.name.starts_with(own.substr(0, own.rfind('/') + 1))) {
      const std::size_t outer =
          is_signature_wrapper(caller_.name) ? 0 : caller_.name.size() - own.size();
      std::string name = caller_.name.substr(0, outer) + node.name;
      if (!top.index.contains(name) && !translation_.names.contains(name)) return name;
    }
    return text(caller_.name, "/", node.name);
  }

  // As in TensorFlow, a node with a dead input is dead too, unless it is a Merge.
  bool is_dead(const NodeDef& node) const {
    return !is_op(node, "Merge") && std::ranges::any_of(node.inputs, [&](Edge input) {
      return input.is_control() ? dead_.contains(input.node) : value_at(input).is_dead;
    });
  }

  void name_outputs(const std::string& name, bool is_listed, EdgeValues& outputs) {
    for (std::size_t port = 0; port < outputs.size(); ++port) {
      EdgeValue& output = outputs[port];
      const std::string tensor = port == 0 ? name : text(name, ":", port);
      if (is_listed) output.name = tensor;
      if (!scope_.is_main_graph()) continue;
      // The output is replaced only if the user feeds this tensor, so that a variable otherwise
      // stays a variable.
      const EdgeValue value = scope_.read(output);
      EdgeValue named = translation_.name_tensor(tensor, value);
      if (named.wire.value() != value.wire.value()) output = std::move(named);
    }
  }

  void translate_one(int number) {
    const NodeDef& def = body().nodes[number];
    if (++translation_.nodes > translation_.max_nodes) {
      throw FatalModelError(Error(
          text("the graph's functions and loops unfold into more than ", translation_.max_nodes,
               " nodes, the most for a file of its size; raise it with ",
               option("limits", "nodes", "N"), ", of which a tenth counts"),
          ErrorKind::limit));
    }
    EdgeValues operands;
    for (const Edge input : def.inputs) {
      if (input.is_control()) continue;
      // Only a loop's back edge can be untranslated here, and a complete loop has become a While by
      // now.
      require(arguments_.contains(input) || outputs_.contains(input.node), "node \"", def.name,
              "\" (", def.op, ") starts a loop that lacks its Enter, Switch or LoopCond");
      operands.push_back(value_at(input));
    }
    NodeContext node(scope_, body(), number, {name_of(def), def.name, caller_.depth + 1},
                     std::move(operands), read_edges_);
    EdgeValues& outputs = outputs_[number];
    if (is_dead(def)) {
      outputs.resize(node.last_wanted() + 1);
      for (EdgeValue& output : outputs) output.is_dead = true;
      dead_.insert(number);
      return;
    }
    const auto origin = std::make_shared<const Origin>(Origin{"node", node.location.name, def.op});
    const std::shared_ptr<const Origin> outer_origin = scope_.graph.origin();
    scope_.graph.set_origin(origin);
    outputs = translate_node(node);
    scope_.graph.set_origin(outer_origin);
    const bool is_listed = is_layer(node, outputs);
    // If the outputs cannot be told apart, they get no names: feeding one would feed them all.
    if (!def.has_unordered_outputs) name_outputs(node.location.name, is_listed, outputs);
    if (is_listed) {
      translation_.builder.network().layers.push_back(describe_layer(node, origin, outputs));
    }
  }

  GraphScope& scope_;
  Translation& translation_;
  const Region& region_;
  const NodeLocation& caller_;
  std::map<Edge, EdgeValue> arguments_;
  std::unordered_map<int, EdgeValues> outputs_;
  std::set<Edge> read_edges_;
  std::set<int> dead_;
};

}  // namespace

EdgeValues translate(GraphScope& scope, const Region& region, const EdgeValues& arguments,
                     const std::vector<bool>& wanted, const NodeLocation& caller) {
  check_nesting(caller.depth,
                "a function calls itself, or the nesting of functions, branches and loops");
  require(wanted.size() == region.results.size(), "a function gives ", region.results.size(),
          " results but ", wanted.size(), " were expected");
  return RegionTranslator(scope, region, caller).run(arguments, wanted);
}

}  // namespace netlift::tensorflow
