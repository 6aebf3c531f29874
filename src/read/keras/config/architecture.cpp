#include "read/keras/config/architecture.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "read/common/names.h"
#include "read/hdf5/file.h"
#include "read/keras/config/call_order.h"
#include "read/keras/config/shared_layers.h"
#include "read/keras/config/topology.h"
#include "read/keras/functions/functions.h"

namespace netlift::keras {
namespace {

Layer::Kind kind_of(Json entry, const Dialect& dialect) {
  using enum Layer::Kind;
  const std::string& type = entry["class_name"].string();
  const std::string module = entry["module"].string_or("");
  const bool is_keras = is_in_package(module, "keras tf_keras tensorflow.python.keras");
  if (module.empty() ? bool(entry["registered_name"]) : !is_keras) return custom;
  // A registered name of the form "package>Name" marks a user's class, which Keras's loader prefers
  // to its own.
  if (module.ends_with(".layers") &&
      entry["registered_name"].string_or("").find('>') != std::string::npos)
    return custom;
  if (type == "Sequential" || type == "Functional" || type == "Model") return model;
  if (type == "InputLayer") return input;
  // Add is both a layer and a function. HDF5 records no module, but only a layer has "trainable".
  const bool is_function =
      module.empty() ? !entry["config"]["trainable"].exists() && is_known_function(type)
                     : is_in_package(module, "keras.src.ops keras.ops keras.src.activations");
  return dialect.major_version == 3 && is_function && entry["inbound_nodes"] ? function : built_in;
}

// Gives the layers of a list their keys in `.weights.h5`: the class in snake case, with a number
// from the second layer of that class on (dense, dense_1, dense_2).
class ListKeys {
 public:
  explicit ListKeys(std::string list) : list_(std::move(list)) {}

  std::string next(const Layer& layer) {
    if (layer.kind == Layer::Kind::function) return {};
    const std::string name = snake_case(layer.type);
    const int repeats = counts_[name]++;
    return hdf5::join_path(list_, repeats == 0 ? name : text(name, '_', repeats));
  }

 private:
  std::string list_;
  std::map<std::string, int> counts_;
};

std::vector<Json> layer_entries(Json config) {
  return (config.is_list() ? config : config["layers"]).items();
}

class Parser {
 public:
  explicit Parser(const Dialect& dialect) : dialect_(dialect), shared_(dialect) {}

  std::shared_ptr<Layer> parse(Json entry, const Layer* parent) {
    require(entry["class_name"].is_string(), "expected a layer with a class_name but found ",
            entry);
    auto layer = std::make_shared<Layer>(Layer{.kind = kind_of(entry, dialect_),
                                               .type = entry["class_name"].string(),
                                               .entry = entry,
                                               .config = entry["config"],
                                               .parent = parent});
    layer->name = entry["name"].string_or(layer->config["name"].string_or(""));
    if (layer->name.empty()) layer->name = text(snake_case(layer->type), '_', ++unnamed_);
    const bool is_member = parent != nullptr && parent->kind == Layer::Kind::model;
    if (parent != nullptr)
      layer->path = hdf5::join_path(parent->path, is_member ? layer->name : "");

    const bool may_be_shared = is_member || is_held_by_reference(*layer);
    std::shared_ptr<Layer> earlier = may_be_shared ? shared_.earlier(*layer) : nullptr;
    // A wrapped layer takes its path from its wrapper, so it needs a Layer of its own. Only two
    // models can share one Layer object.
    if (earlier && is_member && earlier->parent->kind == Layer::Kind::model) return earlier;
    layer->original = earlier.get();
    if (layer->kind == Layer::Kind::built_in) parse_wrapped(*layer);
    if (layer->kind == Layer::Kind::model) parse_members(*layer);
    if (dialect_.major_version == 3) propagate_training(*layer);
    if (may_be_shared && !earlier) shared_.add(layer);
    return layer;
  }

 private:
  // True if the layer's wrapper holds it by reference, so that it may be shared. Bidirectional
  // copies its layer, and the legacy HDF5 layout stores a layer's weights with each of its
  // wrappers.
  bool is_held_by_reference(const Layer& layer) const {
    return layer.parent != nullptr && !dialect_.has_legacy_weights &&
           (layer.parent->type == "TimeDistributed" || layer.parent->type == "RNN") &&
           !layer.is_within("Bidirectional");
  }

  void parse_wrapped(Layer& layer) {
    const auto hold = [&](std::string key, Json entry) {
      if (entry["config"].is_object() || entry["config"].is_list()) {
        layer.children.push_back({std::move(key), parse(entry, &layer)});
      }
    };
    const Json config = layer.config;
    if (layer.type == "Bidirectional") {
      // Bidirectional parses its layer twice, so nesting would take exponential time.
      require(!layer.is_within("Bidirectional"), layer.origin(),
              " is within another Bidirectional");
      hold("forward_layer", config["layer"]);
      hold("backward_layer", config["backward_layer"] ? config["backward_layer"] : config["layer"]);
      return;
    }
    for (const char* key : {"layer", "cell", "activation"}) hold(key, config[key]);
    const char* list = layer.type == "Pipeline" ? "layers" : "cells";
    ListKeys keys(list);
    for (const Json entry : config[list].items()) {
      std::shared_ptr<Layer> inner = parse(entry, &layer);
      layer.children.push_back({keys.next(*inner), inner});
    }
  }

  // The layer's key in `.weights.h5`. Keras 2 gives no key, and uses up no number, for a layer that
  // an earlier model or wrapper has stored.
  std::string key_in(const Layer& model, ListKeys& keys, const Layer& layer) const {
    const bool is_stored = layer.parent != &model || layer.original != nullptr;
    return dialect_.major_version < 3 && is_stored ? "" : keys.next(layer);
  }

  void parse_members(Layer& model) {
    const std::vector<Json> entries = layer_entries(model.config);
    require(!entries.empty(), "the ", model.type, " \"", model.name, "\" lists no layers");
    if (model.type == "Sequential") {
      SequentialState state{model};
      model.outputs = {append(state, entries)};
      return;
    }
    ListKeys keys("layers");
    for (const Json entry : entries) {
      std::shared_ptr<Layer> layer = parse(entry, &model);
      model.children.push_back({key_in(model, keys, *layer), layer});
    }
    connect_functional(model, entries, dialect_);
  }

  // The state of parsing one Sequential. A name that appears twice is one layer called twice.
  struct SequentialState {
    Layer& model;
    ListKeys keys{"layers"};
    std::map<std::string, Layer*> layers;
    std::map<std::string, int> inputs;
  };

  Layer& member(SequentialState& state, const std::shared_ptr<Layer>& layer) {
    const auto [known, is_new] = state.layers.emplace(layer->name, layer.get());
    if (is_new) state.model.children.push_back({key_in(state.model, state.keys, *layer), layer});
    require(known->second == layer.get() || known->second->config.dump() == layer->config.dump(),
            "two layers are named \"", layer->name, "\"");
    return *known->second;
  }

  NodeOutput input_node(SequentialState& state, Layer& input) {
    Layer& model = state.model;
    const auto [known, is_new] = state.inputs.emplace(input.name, model.nodes.size());
    if (is_new) {
      model.inputs.push_back(known->second);
      model.nodes.push_back({.layer = &input});
    }
    return {known->second};
  }

  // The inputs of a Sequential's first layer when there is no InputLayer. Usually that is one
  // implied input. In Keras 1 the first layer may be a Merge that holds whole branches, whose
  // layers then count as the model's own.
  std::vector<TensorArgument> first_inputs(SequentialState& state, Json first) {
    std::vector<TensorArgument> tensor_arguments;
    if (first["class_name"].is("Merge")) {
      for (const Json branch : first["config"]["layers"].items()) {
        const bool is_sequential = branch["class_name"].is("Sequential");
        tensor_arguments.push_back(
            {append(state, is_sequential ? layer_entries(branch["config"]) : std::vector{branch})});
      }
    }
    if (!tensor_arguments.empty()) return tensor_arguments;
    const std::string name = first["config"]["name"].string_or(first["name"].string_or("model"));
    const auto input = std::make_shared<Layer>(Layer{.kind = Layer::Kind::input,
                                                     .type = "InputLayer",
                                                     .name = name + "_input",
                                                     .path = name + "_input",
                                                     .entry = first,
                                                     .parent = &state.model});
    return {{input_node(state, member(state, input))}};
  }

  NodeOutput append(SequentialState& state, const std::vector<Json>& entries) {
    require(!entries.empty(), "a Sequential lists no layers");
    Layer& model = state.model;
    std::vector<TensorArgument> last;
    for (const Json entry : entries) {
      if (last.empty() && !entry["class_name"].is("InputLayer")) last = first_inputs(state, entry);
      Layer& layer = member(state, parse(entry, &model));
      if (layer.kind == Layer::Kind::input) {
        if (last.empty()) last = {{input_node(state, layer)}};
        continue;
      }
      const LayerNode node{.layer = &layer, .tensor_arguments = last};
      record_built_shape(model, node);
      last = {{{static_cast<int>(model.nodes.size())}}};
      model.nodes.push_back(node);
    }
    return last[0].source;
  }

  const Dialect& dialect_;
  SharedLayers shared_;
  int unnamed_ = 0;
};

}  // namespace

bool Layer::is_within(std::string_view holder) const {
  return parent != nullptr && (parent->type == holder || parent->is_within(holder));
}

Layer* Layer::child(std::string_view key) const {
  const auto found = std::ranges::find(children, key, &Child::key);
  return found == children.end() ? nullptr : found->layer.get();
}

std::shared_ptr<Layer> parse_model(Json root, const Dialect& dialect) {
  require(root["class_name"].is_string(), "the JSON has no class_name, so it is not a Keras model");
  require(kind_of(root, dialect) == Layer::Kind::model, ErrorKind::unsupported,
          "the model's class ", root["class_name"],
          " is not Sequential or Functional, so what it computes is Python code that the file "
          "does not hold; build it with the functional API, or export it as a SavedModel");
  return Parser(dialect).parse(root, nullptr);
}

bool is_in_package(std::string_view module, std::string_view packages) {
  return std::ranges::any_of(split_names(packages), [&](std::string_view package) {
    return module == package || module.starts_with(text(package, '.'));
  });
}

std::string snake_case(std::string_view type) {
  // Configs spell this class differently from Python, and weights' paths follow Python.
  if (type == "GroupQueryAttention") type = "GroupedQueryAttention";
  type.remove_prefix(type.find('>') + 1);
  const auto is_lower = [&](std::size_t at) {
    return at < type.size() && type[at] >= 'a' && type[at] <= 'z';
  };
  std::string result;
  for (std::size_t at = 0; at < type.size(); ++at) {
    const bool is_upper = type[at] >= 'A' && type[at] <= 'Z';
    if (is_upper && at > 0 && (is_lower(at - 1) || is_lower(at + 1))) result += '_';
    result += is_upper ? static_cast<char>(type[at] - 'A' + 'a') : type[at];
  }
  return result;
}

Shape shape_from(Json sizes) {
  if (!sizes.is_list()) return Shape::unranked();
  require(sizes.size() <= Tensor::max_rank, "the shape ", sizes, " has more than ",
          Tensor::max_rank, " axes");
  std::vector<Dim> dims;
  for (const Json size : sizes.items()) {
    require(!size || size.integer() >= 0, "the shape ", sizes, " has a negative size");
    dims.push_back(size ? size.integer() : dims.empty() ? Dim::symbol("batch") : Dim::unknown());
  }
  return dims;
}

}  // namespace netlift::keras
