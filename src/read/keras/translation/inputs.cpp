#include "read/keras/translation/inputs.h"

#include <algorithm>

namespace netlift::keras {
namespace {

Json shape_in(Json config) {
  return config["batch_shape"] ? config["batch_shape"] : config["batch_input_shape"];
}

// The config that describes the input: in a Sequential, that of the innermost first layer.
Json describing_config(const Layer& input) {
  Json config = input.entry["config"];
  while (!shape_in(config)) {
    const Json first = (config.is_list() ? config : config["layers"]).at(0);
    const Json inner = (first ? first : config["layer"])["config"];
    if (!first && !shape_in(inner)) break;
    config = inner;
  }
  return config;
}

std::string dtype_name(Json config) {
  const std::string name =
      policy_name(config["input_dtype"] ? config["input_dtype"] : config["dtype"]);
  return name.empty() || name.starts_with("mixed_") ? "float32" : name;
}

}  // namespace

Fact declared_input(const Layer& input) {
  const Json config = describing_config(input);
  Shape shape = shape_from(shape_in(config));
  // Failing that, use the shape that the model was built with. Its first size is only that of the
  // batch used for building, so it is made free.
  for (const Json built : {input.parent->config["build_input_shape"],
                           input.parent->entry["build_config"]["input_shape"],
                           input.entry["build_config"]["input_shape"]}) {
    if (shape.is_ranked() || built.size() == 0) continue;
    shape = shape_from(built).with(0, Dim::symbol("batch"));
  }
  return {dtype_named(dtype_name(config)).value_or(DType::float32), shape};
}

std::vector<Json> by_input_names(const Layer& model, Json entries) {
  std::vector<Json> matched;
  for (const auto& [key, input] : model.config["input_layers"].members())
    matched.push_back(entries[key]);
  if (matched.empty()) {
    for (const int node : model.inputs) matched.push_back(entries[model.nodes[node].layer->name]);
  }
  return std::ranges::all_of(matched, &Json::exists) ? matched : std::vector{entries};
}

KerasTensor conform_to_input(KerasTensor tensor, const Layer& input) {
  if (!input.config.exists() || !tensor.value.shape().is_ranked()) return tensor;
  const Fact declared = declared_input(input);
  if (tensor.half_dtype.value_or(tensor.value.dtype()) != declared.dtype) {
    const KerasTensor converted = half_as_float32(cast(tensor.value, declared.dtype));
    tensor.value = converted.value;
    tensor.half_dtype = converted.half_dtype;
  }
  if (!declared.shape.is_ranked()) return tensor;
  const int excess = tensor.value.rank() - declared.shape.rank();
  if (excess == 1 && tensor.value.shape()[-1] == 1) tensor.value = squeeze(tensor.value, {-1});
  if (excess == -1 && declared.shape[-1] == 1) tensor.value = unsqueeze(tensor.value, {-1});
  return tensor;
}

std::string input_problem(const Layer& input) {
  const std::string dtype = dtype_name(describing_config(input));
  if (!dtype_named(dtype)) return text("inputs of the dtype ", dtype, " are not supported");
  if (input.config["type_spec"])
    return "inputs that are described by a type_spec are not supported";
  for (const char* kind : {"sparse", "ragged"}) {
    if (input.config[kind] && input.config[kind].boolean()) {
      return text(kind, " inputs are not supported");
    }
  }
  return {};
}

}  // namespace netlift::keras
