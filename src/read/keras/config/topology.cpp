#include "read/keras/config/topology.h"

#include <algorithm>
#include <map>
#include <queue>

#include "base/fail.h"
#include "read/keras/config/call_order.h"
#include "read/keras/config/signatures.h"
#include "read/keras/functions/functions.h"

namespace netlift::keras {
namespace {

constexpr std::int64_t most_outputs = 4096;

// The [layer, node, output] triple in a reference to a tensor. Absent if `json` is something else.
Json triple_at(Json json) {
  if (json["class_name"].is("__keras_tensor__")) return json["config"]["keras_history"];
  const bool is_triple = (json.size() == 3 || json.size() == 4) && json.at(0).is_string() &&
                         json.at(1).is_integer() && !is_marked_constant(json);
  return is_triple ? json : Json();
}

// Appends every reference to a tensor that `json` holds, at any depth.
void collect(Json json, TensorArgument::Use use, std::vector<TensorArgument>& tensor_arguments) {
  if (triple_at(json)) {
    tensor_arguments.push_back({.use = use, .json = json});
  } else if (!is_marked_constant(json)) {
    for (const Json item : json.items()) collect(item, use, tensor_arguments);
  }
}

// Keras 2 repeats a call's keywords after every tensor or constant of its first argument.
Json keywords_in(Json json) {
  if (json.at(0).is_string()) return json.at(3);
  const std::vector<Json> items = json.items();
  return items.empty() ? Json() : keywords_in(items[0]);
}

// Normalises a call's arguments: the inputs become the only positional one, and the rest are named
// after the parameters of the layer's `call`. Translation then need not care how each was passed.
void bind_to_signature(LayerNode& node) {
  auto& keywords = node.keywords;
  if (node.arguments.empty()) {
    const auto inputs = std::ranges::find_if(
        keywords, [](const auto& named) { return is_inputs_parameter(named.first); });
    if (inputs == keywords.end()) return;
    node.arguments = {inputs->second};
    keywords.erase(inputs);
  }
  const std::vector<std::string_view> parameters = call_parameters(*node.layer);
  if (node.arguments.size() > parameters.size()) return;
  for (; node.arguments.size() > 1; node.arguments.pop_back()) {
    const std::string_view name = parameters[node.arguments.size() - 1];
    require(std::ranges::count(keywords, name, [](const auto& named) { return named.first; }) == 0,
            node.layer->origin(), " is given its ", name, " twice");
    keywords.emplace(keywords.begin(), name, node.arguments.back());
    node.has_mask_by_position |= name == "mask" && node.arguments.back();
  }
}

LayerNode parse_node(Layer& layer, Json inbound) {
  using enum TensorArgument::Use;
  const bool is_keras3 = inbound["args"].exists() && inbound["kwargs"].exists();
  LayerNode node{.layer = &layer};
  node.arguments = is_keras3 ? inbound["args"].items() : std::vector{inbound};
  node.keywords = (is_keras3 ? inbound["kwargs"] : keywords_in(inbound)).members();
  if (!is_function_call(layer)) bind_to_signature(node);
  for (const Json& argument : node.arguments) {
    collect(argument, &argument == node.arguments.data() ? first_argument : other_argument,
            node.tensor_arguments);
  }
  for (const auto& [key, argument] : node.keywords) {
    collect(argument, key.ends_with("mask") ? mask : other_argument, node.tensor_arguments);
    // In Keras 2, training=None means that the enclosing model's value applies.
    if (key == "training" && (is_keras3 || argument)) node.training = argument;
  }
  return node;
}

Fact& recorded_output(Layer& model, NodeOutput output) {
  std::vector<Fact>& recorded = model.nodes[output.node].recorded;
  while (std::ssize(recorded) <= output.index) recorded.push_back({.shape = Shape::unranked()});
  return recorded[output.index];
}

// Resolves the references between the nodes of a functional model, and sorts the nodes.
class Connector {
 public:
  Connector(Layer& model, const Dialect& dialect) : model_(model), dialect_(dialect) {}

  void add(Layer& layer, Json entry) {
    const std::string name = entry["name"].string_or(layer.name);
    Calls calls{.layer = &layer, .first = static_cast<int>(model_.nodes.size())};
    if (layer.kind == Layer::Kind::input) {
      model_.nodes.push_back({.layer = &layer});
    } else {
      for (const Json inbound : entry["inbound_nodes"].items()) {
        model_.nodes.push_back(parse_node(layer, inbound));
      }
    }
    calls.count = static_cast<int>(model_.nodes.size()) - calls.first;
    require(calls_.emplace(name, calls).second, "two layers are named \"", name, "\"");
  }

  void connect() {
    std::vector<TensorArgument> inputs;
    std::vector<TensorArgument> outputs;
    collect(model_.config["input_layers"], {}, inputs);
    collect(model_.config["output_layers"], {}, outputs);
    require(!inputs.empty() && !outputs.empty(), "the model lists no inputs or no outputs");
    find_shifts(outputs);
    for (LayerNode& node : model_.nodes) {
      for (TensorArgument& reference : node.tensor_arguments)
        reference.source = resolve(reference, false);
      if (calls_of_layer(node) == 1) record_built_shape(model_, node);
    }
    for (const TensorArgument& input : inputs) model_.inputs.push_back(resolve(input, false).node);
    for (const TensorArgument& output : outputs) model_.outputs.push_back(resolve(output, true));
    sort_nodes();
  }

 private:
  // The range of a layer's nodes in the model. A shift is the number that the file gives the first
  // of them, in references from other nodes and in the model's list of outputs.
  struct Calls {
    const Layer* layer;
    int first;
    int count = 0;
    int shift_in_nodes = 0;
    int shift_in_outputs = 0;
  };

  Calls& calls_of(Json triple) {
    const auto found = calls_.find(triple.at(0).string());
    require(found != calls_.end(), "the model uses a layer ", triple.at(0), " that it lacks");
    return found->second;
  }

  int calls_of_layer(const LayerNode& node) const {
    const auto found = calls_.find(node.layer->name);
    return found == calls_.end() ? 0 : found->second.count;
  }

  // Keras sometimes counts a nested model's own graph as its node 0, so that its calls are numbered
  // from 1. That depends on the version and on how the model was built. The last call is always
  // referred to, so a reference one past the end reveals the shift. Keras 3 shifts only in the list
  // of outputs, and only for a Functional.
  void find_shifts(const std::vector<TensorArgument>& outputs) {
    const auto look_at = [&](const TensorArgument& reference, bool is_output) {
      const Json triple = triple_at(reference.json);
      Calls& calls = calls_of(triple);
      const std::int64_t call = triple.at(1).integer();
      if (calls.layer->kind != Layer::Kind::model && calls.layer->kind != Layer::Kind::custom) {
        return;
      }
      if (dialect_.major_version == 3 && is_output) {
        const bool is_functional = calls.layer->config["output_layers"].exists();
        if (call == calls.count || (call > 0 && is_functional)) calls.shift_in_outputs = 1;
      } else if (call == calls.count) {
        calls.shift_in_nodes = calls.shift_in_outputs = 1;
      }
    };
    for (const LayerNode& node : model_.nodes) {
      for (const TensorArgument& reference : node.tensor_arguments) look_at(reference, false);
    }
    for (const TensorArgument& output : outputs) look_at(output, true);
  }

  NodeOutput resolve(const TensorArgument& reference, bool is_output) {
    const Json triple = triple_at(reference.json);
    const Calls& calls = calls_of(triple);
    const int shift = is_output ? calls.shift_in_outputs : calls.shift_in_nodes;
    const std::int64_t call = triple.at(1).integer();
    const std::int64_t index = triple.at(2).integer();
    require(call >= shift && call < calls.count + shift && index >= 0 && index < most_outputs,
            "the model uses output ", index, " of call ", call, " of ", calls.layer->origin(),
            ", which does not exist");
    const NodeOutput output{calls.first + static_cast<int>(call) - shift, static_cast<int>(index)};
    Fact& recorded = recorded_output(model_, output);
    if (const Json tensor = reference.json["config"]) {
      recorded.dtype = dtype_named(tensor["dtype"].string_or("")).value_or(DType::float32);
      recorded.shape = shape_from(tensor["shape"]);
    }
    return output;
  }

  // A topological order. Ties go by Keras 3's call order, or for earlier versions by the file's
  // order. The calls of one layer always keep their order, since its outputs are named by it.
  std::vector<int> running_order() const {
    const std::vector<LayerNode>& nodes = model_.nodes;
    std::vector<std::vector<int>> followers(nodes.size());
    std::vector<std::size_t> awaited(nodes.size());
    std::vector<int> ranks(nodes.size());
    if (dialect_.major_version == 3) {
      int rank = 0;
      for (const int index : keras_call_order(model_)) ranks[index] = ++rank;
    }
    const auto is_later = [&](int a, int b) {
      return std::pair(ranks[a], a) > std::pair(ranks[b], b);
    };
    std::priority_queue<int, std::vector<int>, decltype(is_later)> ready(is_later);
    for (int index = 0; index < std::ssize(nodes); ++index) {
      const auto await = [&](int other) {
        followers[other].push_back(index);
        ++awaited[index];
      };
      for (const TensorArgument& reference : nodes[index].tensor_arguments)
        await(reference.source.node);
      if (index > 0 && nodes[index - 1].layer == nodes[index].layer) await(index - 1);
      if (awaited[index] == 0) ready.push(index);
    }
    std::vector<int> order;
    while (!ready.empty()) {
      order.push_back(ready.top());
      ready.pop();
      for (const int follower : followers[order.back()]) {
        if (--awaited[follower] == 0) ready.push(follower);
      }
    }
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      require(awaited[index] == 0, nodes[index].layer->origin(), " depends on a cycle of layers");
    }
    return order;
  }

  void sort_nodes() {
    std::vector<LayerNode> sorted;
    std::vector<int> moved_to(model_.nodes.size());
    for (const int index : running_order()) {
      moved_to[index] = static_cast<int>(sorted.size());
      for (TensorArgument& reference :
           sorted.emplace_back(std::move(model_.nodes[index])).tensor_arguments) {
        reference.source.node = moved_to[reference.source.node];
      }
    }
    model_.nodes = std::move(sorted);
    for (int& input : model_.inputs) input = moved_to[input];
    for (NodeOutput& output : model_.outputs) output.node = moved_to[output.node];
  }

  Layer& model_;
  const Dialect& dialect_;
  std::map<std::string, Calls> calls_;
};

}  // namespace

void connect_functional(Layer& model, std::span<const Json> entries, const Dialect& dialect) {
  Connector connector(model, dialect);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    connector.add(*model.children[index].layer, entries[index]);
  }
  connector.connect();
}

void record_built_shape(Layer& model, const LayerNode& node) {
  const Json sizes = node.layer->entry["build_config"]["input_shape"];
  if (node.tensor_arguments.size() != 1 || sizes.size() == 0 || sizes.at(0).is_list() ||
      sizes.at(0).is_object()) {
    return;
  }
  Fact& recorded = recorded_output(model, node.tensor_arguments[0].source);
  // The batch size that the layer was built with does not bind later runs.
  if (!recorded.shape.is_ranked()) recorded.shape = shape_from(sizes).with(0, Dim::symbol("batch"));
}

}  // namespace netlift::keras
