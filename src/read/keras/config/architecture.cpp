#include "read/keras/architecture.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "read/hdf5/file.h"
#include "read/keras/call_order.h"
#include "read/keras/functions/functions.h"
#include "read/keras/shared_layers.h"
#include "read/keras/topology.h"

namespace netlift::keras {
namespace {

bool is_within(const std::string& module, std::string_view package) {
  return module == package || module.starts_with(text(package, '.'));
}

Layer::Kind kind_of(Json entry, const Dialect& dialect) {
  using enum Layer::Kind;
  const std::string& type = entry["class_name"].string();
  const std::string module = entry["module"].string_or("");
  const bool is_keras = is_within(module, "keras") || is_within(module, "tf_keras") ||
                        is_within(module, "tensorflow.python.keras");
  if (module.empty() ? bool(entry["registered_name"]) : !is_keras) return custom;
  // Keras's loader prefers what a user has registered to its own class.
  if (module.ends_with(".layers") &&
      entry["registered_name"].string_or("").find('>') != std::string::npos)
    return custom;
  if (type == "Sequential" || type == "Functional" || type == "Model") return model;
  if (type == "InputLayer") return input;
  // Add is both a layer and a function. HDF5 records no module, but only a layer has "trainable".
  const bool is_function =
      module.empty() ? !entry["config"]["trainable"].exists() && is_known_function(type)
                     : is_within(module, "keras.src.ops") || is_within(module, "keras.ops") ||
                           is_within(module, "keras.src.activations");
  return dialect.generation == 3 && is_function && entry["inbound_nodes"] ? function : built_in;
}

// `.weights.h5` names the layers of a list by their classes, and numbers the repeats.
class ListKeys {
 public:
  explicit ListKeys(std::string list) : list_(std::move(list)) {}

  std::string next(const Layer& layer) {
    if (layer.kind == Layer::Kind::function) return {};
    const std::string name = snake_case(layer.type);
    const int repeats = counts_[name]++;
    return joined(list_, repeats == 0 ? name : text(name, '_', repeats));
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
    if (parent != nullptr) layer->path = joined(parent->path, is_member ? layer->name : "");

    const bool may_be_shared = is_member || is_wrapped_as_it_is(*layer);
    std::shared_ptr<Layer> earlier = may_be_shared ? shared_.earlier(*layer) : nullptr;
    // A wrapped layer goes by its wrapper's name, so only models can hold the very same one.
    if (earlier && is_member && earlier->parent->kind == Layer::Kind::model) return earlier;
    layer->original = earlier.get();
    if (layer->kind == Layer::Kind::built_in) parse_wrapped(*layer);
    if (layer->kind == Layer::Kind::model) parse_members(*layer);
    if (dialect_.generation == 3) spread_training(*layer);
    if (may_be_shared && !earlier) shared_.add(layer);
    return layer;
  }

 private:
  // Bidirectional makes copies, and the older HDF5 layout stores a layer with each of its wrappers.
  bool is_wrapped_as_it_is(const Layer& layer) const {
    return layer.parent != nullptr && !dialect_.has_listed_weights &&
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
      // Each level would double the work.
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

  // Keras 2 does not count a layer that an earlier model or wrapper has stored.
  std::string key_in(const Layer& model, ListKeys& keys, const Layer& layer) const {
    const bool is_stored = layer.parent != &model || layer.original != nullptr;
    return dialect_.generation < 3 && is_stored ? "" : keys.next(layer);
  }

  void parse_members(Layer& model) {
    const std::vector<Json> entries = layer_entries(model.config);
    require(!entries.empty(), "the ", model.type, " \"", model.name, "\" lists no layers");
    if (model.type == "Sequential") {
      Chain chain{model};
      model.outputs = {append(chain, entries)};
      return;
    }
    ListKeys keys("layers");
    for (const Json entry : entries) {
      std::shared_ptr<Layer> layer = parse(entry, &model);
      model.children.push_back({key_in(model, keys, *layer), layer});
    }
    connect_functional(model, entries, dialect_);
  }

  // A Sequential as it is being read. A name that comes again is the same layer.
  struct Chain {
    Layer& model;
    ListKeys keys{"layers"};
    std::map<std::string, Layer*> layers;
    std::map<std::string, int> inputs;
  };

  Layer& member(Chain& chain, const std::shared_ptr<Layer>& layer) {
    const auto [known, is_new] = chain.layers.emplace(layer->name, layer.get());
    if (is_new) chain.model.children.push_back({key_in(chain.model, chain.keys, *layer), layer});
    require(known->second == layer.get() || known->second->config.dump() == layer->config.dump(),
            "two layers are named \"", layer->name, "\"");
    return *known->second;
  }

  StepOutput input_step(Chain& chain, Layer& input) {
    Layer& model = chain.model;
    const auto [known, is_new] = chain.inputs.emplace(input.name, model.steps.size());
    if (is_new) {
      model.inputs.push_back(known->second);
      model.steps.push_back({.layer = &input});
    }
    return {known->second};
  }

  // What the first layer reads. In Keras 1 a Merge there holds the branches that lead to it, and
  // their layers count as the model's own.
  std::vector<Reference> start(Chain& chain, Json first) {
    std::vector<Reference> references;
    if (first["class_name"].is("Merge")) {
      for (const Json branch : first["config"]["layers"].items()) {
        const bool is_chain = branch["class_name"].is("Sequential");
        references.push_back(
            {append(chain, is_chain ? layer_entries(branch["config"]) : std::vector{branch})});
      }
    }
    if (!references.empty()) return references;
    const std::string name = first["config"]["name"].string_or(first["name"].string_or("model"));
    const auto input = std::make_shared<Layer>(Layer{.kind = Layer::Kind::input,
                                                     .type = "InputLayer",
                                                     .name = name + "_input",
                                                     .path = name + "_input",
                                                     .entry = first,
                                                     .parent = &chain.model});
    return {{input_step(chain, member(chain, input))}};
  }

  StepOutput append(Chain& chain, const std::vector<Json>& entries) {
    require(!entries.empty(), "a Sequential lists no layers");
    Layer& model = chain.model;
    std::vector<Reference> last;
    for (const Json entry : entries) {
      if (last.empty() && !entry["class_name"].is("InputLayer")) last = start(chain, entry);
      Layer& layer = member(chain, parse(entry, &model));
      if (layer.kind == Layer::Kind::input) {
        if (last.empty()) last = {{input_step(chain, layer)}};
        continue;
      }
      const Step step{.layer = &layer, .references = last};
      record_built_shape(model, step);
      last = {{{static_cast<int>(model.steps.size())}}};
      model.steps.push_back(step);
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
  require(kind_of(root, dialect) == Layer::Kind::model, "the model's class ", root["class_name"],
          " is not Sequential or Functional, so what it computes is Python code that the file "
          "does not hold; build it with the functional API, or export it as a SavedModel");
  return Parser(dialect).parse(root, nullptr);
}

std::string snake_case(std::string_view type) {
  // The one layer whose class is not named as its configs name it.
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
