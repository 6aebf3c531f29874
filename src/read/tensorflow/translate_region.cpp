#include <algorithm>
#include <unordered_map>

#include "base/budget.h"
#include "read/tensorflow/flow/schedule.h"
#include "read/tensorflow/translate_node.h"
#include "read/tensorflow/translation.h"

namespace netlift::tensorflow {
namespace {

// A signature reaches the model through calls that have only their op's name.
bool is_wrapper(std::string_view name) {
  for (std::size_t begin = 0, end = 0; end != name.npos; begin = end + 1) {
    end = name.find('/', begin);
    if (name.substr(begin, end - begin).find("PartitionedCall") == name.npos) return false;
  }
  return true;
}

class RegionTranslator {
 public:
  RegionTranslator(Frame& frame, const Region& region, const Caller& caller)
      : frame_(frame), translation_(frame.translation), region_(region), caller_(caller) {}

  Items run(const Items& arguments, const std::vector<bool>& wanted) {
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

    Items results(wanted.size());
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at]) results[at] = item_at(region_.results[at]);
    }
    return results;
  }

 private:
  const Body& body() const { return *region_.body; }

  const Item& item_at(Edge edge) const {
    const auto argument = arguments_.find(edge);
    return argument != arguments_.end() ? argument->second : outputs_.at(edge.node).at(edge.port);
  }

  // A function's nodes often repeat the scope of its caller. Otherwise the caller's name sets them
  // apart, as it does in a graph that TensorFlow has frozen.
  std::string name_of(const NodeDef& node) const {
    const Body& top = translation_.definitions.body;
    if (&body() == &top) return node.name;
    const std::string_view own = caller_.own_name;
    if (node.name.starts_with(own.substr(0, own.rfind('/') + 1))) {
      const std::size_t outer = is_wrapper(caller_.name) ? 0 : caller_.name.size() - own.size();
      std::string name = caller_.name.substr(0, outer) + node.name;
      if (!top.index.contains(name) && !translation_.names.contains(name)) return name;
    }
    return text(caller_.name, "/", node.name);
  }

  // Nothing runs after the side of a Switch that is not taken, until a Merge.
  bool is_dead(const NodeDef& node) const {
    return !is_op(node, "Merge") && std::ranges::any_of(node.inputs, [&](Edge input) {
      return input.is_control() ? dead_.contains(input.node) : item_at(input).is_dead;
    });
  }

  void name_outputs(const std::string& name, bool is_listed, Items& outputs) {
    for (std::size_t port = 0; port < outputs.size(); ++port) {
      Item& output = outputs[port];
      const std::string tensor = port == 0 ? name : text(name, ":", port);
      if (is_listed) output.name = tensor;
      if (!frame_.is_top()) continue;
      // A variable stays one unless it is fed.
      const Item value = frame_.read(output);
      Item named = translation_.name_tensor(tensor, value);
      if (named.wire.value() != value.wire.value()) output = std::move(named);
    }
  }

  void translate_one(int number) {
    const NodeDef& node = body().nodes[number];
    if (++translation_.nodes > translation_.most_nodes) {
      throw Fatal(text("the graph's functions and loops unfold into more than ",
                       translation_.most_nodes,
                       " nodes, the most for a file of its size; raise it with --limit nodes=N, "
                       "of which a tenth counts"));
    }
    Items operands;
    for (const Edge input : node.inputs) {
      if (input.is_control()) continue;
      // Only a back edge comes after its reader, and a whole loop has none left.
      require(arguments_.contains(input) || outputs_.contains(input.node), "node \"", node.name,
              "\" (", node.op, ") starts a loop that lacks its Enter, Switch or LoopCond");
      operands.push_back(item_at(input));
    }
    Call call(frame_, body(), number, {name_of(node), node.name, caller_.depth + 1},
              std::move(operands), read_edges_);
    Items& outputs = outputs_[number];
    if (is_dead(node)) {
      outputs.resize(call.last_wanted() + 1);
      for (Item& output : outputs) output.is_dead = true;
      dead_.insert(number);
      return;
    }
    const auto origin = std::make_shared<const Origin>(Origin{"node", call.caller.name, node.op});
    const std::shared_ptr<const Origin> outer_origin = frame_.graph.origin();
    frame_.graph.set_origin(origin);
    outputs = translate_node(call);
    frame_.graph.set_origin(outer_origin);
    const bool is_listed = is_layer(call, outputs);
    // Several tensors would have one name, and feeding it would feed them all.
    if (!node.has_unordered_outputs) name_outputs(call.caller.name, is_listed, outputs);
    if (is_listed) {
      translation_.builder.network().layers.push_back(describe_layer(call, origin, outputs));
    }
  }

  Frame& frame_;
  Translation& translation_;
  const Region& region_;
  const Caller& caller_;
  std::map<Edge, Item> arguments_;
  std::unordered_map<int, Items> outputs_;
  std::set<Edge> read_edges_;
  std::set<int> dead_;
};

}  // namespace

Items translate(Frame& frame, const Region& region, const Items& arguments,
                const std::vector<bool>& wanted, const Caller& caller) {
  if (caller.depth > Budget::maximum(&Limits::nesting)) {
    throw Fatal(Budget::refusal(
        &Limits::nesting,
        "a function calls itself, or the nesting of functions, branches and loops"));
  }
  require(wanted.size() == region.results.size(), "a function gives ", region.results.size(),
          " results but ", wanted.size(), " were expected");
  return RegionTranslator(frame, region, caller).run(arguments, wanted);
}

}  // namespace netlift::tensorflow
