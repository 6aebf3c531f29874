#include "read/keras/add_rescaling.h"

#include <nlohmann/json.hpp>

#include "base/fail.h"

namespace netlift::keras {
namespace {

using Editable = nlohmann::ordered_json;

Editable parse_editable(std::span<const std::byte> bytes) {
  // dump() is recursive, so a deeply nested document would overflow the stack.
  constexpr int deepest = 256;
  const auto limit_depth = [](int depth, Editable::parse_event_t, const Editable&) {
    require(depth <= deepest, ErrorKind::limit, "the architecture is nested too deeply");
    return true;
  };
  const auto* start = reinterpret_cast<const char*>(bytes.data());
  return Editable::parse(start, start + bytes.size(), limit_depth);
}

// Before Keras 2.2.3, a Sequential's config is the list itself.
Editable& layers_of(Editable& model) {
  Editable& config = model.at("config");
  return config.is_array() ? config : config.at("layers");
}

bool is_input_layer(const Editable& layer) { return layer.at("class_name") == "InputLayer"; }

std::string name_of_entry(const Editable& layer) {
  const Editable& config = layer.at("config");
  return layer.value("name", config.is_object() ? config.value("name", "model") : "model");
}

// A Sequential has no InputLayer when its first layer, or that layer's own first layer, declares
// the input's shape. This builds the missing InputLayer.
Editable implied_input(Editable& sequential) {
  Editable config{{"name", name_of_entry(layers_of(sequential).at(0)) + "_input"}};
  for (Editable* layer = &sequential;; layer = &layers_of(*layer).at(0)) {
    const Editable& own = layer->at("config");
    for (const char* key : {"batch_input_shape", "build_input_shape"}) {
      if (!own.contains(key)) continue;
      config["batch_input_shape"] = own.at(key);
      config["dtype"] = own.value("dtype", Editable()) == "float64" ? "float64" : "float32";
      return {{"class_name", "InputLayer"}, {"config", config}};
    }
    require(own.is_array() || own.contains("layers"), "the architecture gives no input shape");
  }
}

Editable rescaling_after(const Editable& input, double scale) {
  const bool is_double = input.at("config").value("dtype", Editable()) == "float64";
  Editable layer{{"class_name", "Rescaling"},
                 {"config",
                  {{"name", name_of_entry(input) + "_rescaled"},
                   {"trainable", true},
                   {"dtype", is_double ? "float64" : "float32"},
                   {"scale", scale},
                   {"offset", 0.0}}}};
  if (input.contains("module")) layer["module"] = "keras.layers";
  return layer;
}

// Makes every reference to the layer `from` refer to `to`. All versions of Keras write a reference
// as [layer, node, index].
void redirect(Editable& place, const std::string& from, const std::string& to) {
  if (place.is_array() && place.size() >= 3 && place[0] == from && place[1].is_number()) {
    place[0] = to;
  }
  if (!place.is_structured()) return;
  for (Editable& inner : place) redirect(inner, from, to);
}

// An entry of "inbound_nodes" that reads this input, in the form of the Keras that wrote the input.
Editable call_on(const Editable& input) {
  const Editable& config = input.at("config");
  Editable tensor = Editable::array({name_of_entry(input), 0, 0});
  if (!config.contains("batch_shape")) {
    tensor.push_back(Editable::object());
    return Editable::array({tensor});
  }
  const Editable argument{{"class_name", "__keras_tensor__"},
                          {"config",
                           {{"shape", config.at("batch_shape")},
                            {"dtype", config.value("dtype", "float32")},
                            {"keras_history", tensor}}}};
  return {{"args", Editable::array({argument})}, {"kwargs", Editable::object()}};
}

void rescale_functional(Editable& model, double scale) {
  Editable& layers = layers_of(model);
  for (std::size_t index = 0; index < layers.size(); ++index) {
    if (!is_input_layer(layers.at(index))) continue;
    const std::string input = name_of_entry(layers[index]);
    Editable rescaling = rescaling_after(layers[index], scale);
    const std::string name = name_of_entry(rescaling);
    for (Editable& layer : layers) redirect(layer["inbound_nodes"], input, name);
    redirect(model["config"].at("output_layers"), input, name);
    rescaling["name"] = name;
    rescaling["inbound_nodes"] = Editable::array({call_on(layers[index])});
    layers.insert(layers.begin() + static_cast<std::ptrdiff_t>(index) + 1, rescaling);
  }
}

}  // namespace

std::string with_rescaled_inputs(std::span<const std::byte> architecture, double scale) {
  Editable model = parse_editable(architecture);
  if (model.at("class_name") == "Sequential") {
    Editable& layers = layers_of(model);
    if (!is_input_layer(layers.at(0))) layers.insert(layers.begin(), implied_input(model));
    layers.insert(layers.begin() + 1, rescaling_after(layers[0], scale));
  } else {
    rescale_functional(model, scale);
  }
  return model.dump();
}

}  // namespace netlift::keras
