#include "model/description.h"

#include <nlohmann/json.hpp>

#include "model/loaded_model.h"

namespace netlift {
namespace {

using Description = nlohmann::ordered_json;

template <class T>
Description or_null(const std::optional<T>& value) {
  return value ? Description(*value) : Description();
}

Description size_json(std::int64_t size) {
  return size == free_size ? Description() : Description(size);
}

template <class Item, class Describe>
Description list_json(const std::vector<Item>& items, const Describe& describe) {
  Description list = Description::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Description shape_json(const TensorInfo& tensor) {
  return tensor.shape ? list_json(*tensor.shape, size_json) : Description();
}

Description classes_json(const TensorInfo& output) {
  return output.shape && !output.shape->empty() ? size_json(output.shape->back()) : Description();
}

Description tensor_json(const TensorInfo& tensor) {
  return {{"name", tensor.name}, {"dtype", name_of(tensor.dtype)}, {"shape", shape_json(tensor)}};
}

Description weight_json(const Weight& weight) {
  return tensor_json({weight.name(), weight.dtype(), weight.shape()});
}

Description layer_json(const Layer& layer) {
  Description settings = Description::parse(layer.settings, nullptr, false);
  return {{"name", layer.name},
          {"type", layer.type},
          {"shape", layer.outputs.empty() ? Description() : shape_json(layer.outputs[0])},
          {"parameters", layer.parameters},
          {"macs", or_null(layer.macs)},
          {"inputs", layer.inputs},
          {"outputs", list_json(layer.outputs, tensor_json)},
          {"weights", list_json(layer.weights, weight_json)},
          {"settings", settings.is_discarded() ? Description() : std::move(settings)}};
}

}  // namespace

std::string json_list(const std::vector<std::string>& texts) {
  return Description(texts).dump(-1, ' ', true, Description::error_handler_t::replace);
}

std::string Model::json() const {
  const Description description{{"format", format()},
                                {"saved_with", saved_with()},
                                {"inputs", list_json(inputs(), tensor_json)},
                                {"outputs", list_json(outputs(), tensor_json)},
                                {"num_classes", list_json(outputs(), classes_json)},
                                {"parameters", parameters()},
                                {"macs", or_null(macs())},
                                {"has_weights", has_weights()},
                                {"stateful", is_stateful()},
                                {"unsupported", unsupported()},
                                {"notes", notes()},
                                {"layers_in_file", loaded_->layers_in_file},
                                {"layers", list_json(layers(), layer_json)}};
  return description.dump(-1, ' ', true, Description::error_handler_t::replace);
}

}  // namespace netlift
