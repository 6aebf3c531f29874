#include "read/keras/functions/functions.h"

#include <algorithm>

#include "read/keras/functions/arguments.h"
#include "read/keras/reader.h"

namespace netlift::keras {
namespace functions {
namespace {

const auto& table() {
  static const OperatorTable<OperatorEntry<FunctionBuilder>> functions{
      activation_functions(), binary_functions(),         casting_functions(),
      color_functions(),      convolution_functions(),    creation_functions(),
      diagonal_functions(),   image_functions(),          indexing_functions(),
      joining_functions(),    linear_algebra_functions(), logic_functions(),
      loss_functions(),       normalization_functions(),  product_functions(),
      random_functions(),     reduction_functions(),      scatter_functions(),
      shape_functions(),      signal_functions(),         sorting_functions(),
      statistics_functions(), unary_functions(),          warping_functions()};
  return functions;
}

// The table's name for a Python function of TensorFlow. Releases disagree on which of these modules
// a function is in, so they are stripped. Other modules stay in the name, because they have
// different functions of the same names.
std::string python_name(std::string_view symbol) {
  for (const std::string_view module :
       {"compat.v1.", "__operators__.", "math.", "nn.", "linalg.", "dtypes."}) {
    if (symbol.starts_with(module)) symbol.remove_prefix(module.size());
  }
  return text("tf.", symbol);
}

// Turns a TensorFlowOpLayer's node into arguments and settings, and returns its op type. The node's
// inputs are the layer's tensors, with the config's constants inserted at their positions.
std::string unpack_graph_node(LayerCall& call) {
  LayerSettings& settings = call.settings;
  const Json node = settings["node_def"];
  const Json constants = settings["constants"];
  const std::vector<Json> tensors = settings.argument(0).items();
  const auto count = static_cast<int>(tensors.size() + constants.items().size());
  std::size_t next = 0;
  for (int position = 0; position < count; ++position) {
    const Json constant = constants[text(position)];
    require(constant || next < tensors.size(), "the constants do not fit among the inputs");
    settings.add_argument(position, constant ? constant : tensors[next++]);
  }
  for (const auto& [name, attribute] : node["attr"].members()) {
    // Internal attributes, and those that only repeat the number or the dtypes of the inputs.
    if (name.starts_with('_') || name == "N" || name == "SrcT" || name == "Index" ||
        (name.starts_with('T') && attribute["type"] && name != "Tout")) {
      continue;
    }
    const Json value = attribute["list"] ? attribute["list"] : attribute;
    settings.set(name, value.items().empty() ? Json() : value.items()[0]);
  }
  return node["op"].string();
}

// A function's library, its name in the file, and its name in the table.
struct Callee {
  Library library;
  std::string name;
  std::string key;
};

Callee callee_of(LayerCall& call) {
  const std::string& type = call.layer.type;
  if (call.layer.kind == Layer::Kind::function) return {Library::keras, type, type};
  if (type == "TensorFlowOpLayer") {
    const std::string op = unpack_graph_node(call);
    return {Library::graph_node, op, "op." + op};
  }
  const std::string symbol = call.settings.string("function", "");
  return {Library::tensorflow, symbol, python_name(symbol)};
}

KerasTensors translate(LayerCall& call) {
  const Callee callee = callee_of(call);
  const auto* found = table().find(callee.key);
  if (found == nullptr) not_supported("the function ", callee.name, " is not supported");

  Arguments arguments(call, callee.library);
  KerasTensors outputs;
  try {
    outputs = found->build(arguments);
  } catch (const UnknownDialect&) {
    throw;
  } catch (const Error& error) {
    const auto is_blocked = [](const auto& entry) { return entry.second.follows_unsupported; };
    if (error.kind() == ErrorKind::limit) fail(callee.name, ": ", error);
    if (std::ranges::any_of(call.passed_tensors, is_blocked)) throw;
    // Keras accepted these arguments when it built the model. So the failure means a form that
    // netlift does not support, not a damaged file.
    not_supported(callee.name, ": ", error);
  }
  for (KerasTensor& output : outputs) {
    const bool is_float32 = output.value.dtype() == DType::float32;
    const KerasTensor wide = half_as_float32(output.value);
    output.value = wide.value;
    output.half_dtype = is_float32 ? arguments.half_result_dtype() : wide.half_dtype;
  }
  return outputs;
}

}  // namespace
}  // namespace functions

bool is_function_call(const Layer& layer) {
  if (layer.kind != Layer::Kind::built_in) return layer.kind == Layer::Kind::function;
  return layer.type == "TFOpLambda" || layer.type == "SlicingOpLambda" ||
         layer.type == "TensorFlowOpLayer";
}

std::vector<std::string> supported_functions() { return functions::table().names(); }

bool is_known_function(std::string_view name) { return functions::table().find(name) != nullptr; }

KerasTensors translate_function(LayerCall& call) { return functions::translate(call); }

}  // namespace netlift::keras
