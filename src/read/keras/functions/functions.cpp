#include "read/keras/functions/functions.h"

#include <algorithm>

#include "read/keras/functions/arguments.h"
#include "read/keras/reader.h"

namespace netlift::keras {
namespace functions {
namespace {

using Functions = std::map<std::string, Function, std::less<>>;

Functions all_functions() {
  Functions all;
  for (const auto family : {activation_functions, binary_functions,         casting_functions,
                            color_functions,      convolution_functions,    creation_functions,
                            diagonal_functions,   image_functions,          indexing_functions,
                            joining_functions,    linear_algebra_functions, logic_functions,
                            loss_functions,       normalization_functions,  product_functions,
                            reduction_functions,  scatter_functions,        shape_functions,
                            signal_functions,     sorting_functions,        statistics_functions,
                            unary_functions,      warping_functions}) {
    for (auto [names, function] : family()) {
      while (!names.empty()) {
        const std::string_view name = names.substr(0, names.find(' '));
        all.emplace(name, function);
        names.remove_prefix(std::min(name.size() + 1, names.size()));
      }
    }
  }
  return all;
}

const Functions& table() {
  static const Functions functions = all_functions();
  return functions;
}

// TensorFlow's releases disagree on which of these modules is the home of a function. Other
// modules have functions of the same names that mean something else, so those stay in the name.
std::string python_name(std::string_view symbol) {
  for (const std::string_view module :
       {"compat.v1.", "__operators__.", "math.", "nn.", "linalg.", "dtypes."}) {
    if (symbol.starts_with(module)) symbol.remove_prefix(module.size());
  }
  return text("tf.", symbol);
}

// A graph node's inputs are the layer's, with constants put in among them.
std::string unpack_graph_node(Call& call) {
  Settings& settings = call.settings;
  const Json node = settings["node_def"];
  const Json constants = settings["constants"];
  const std::vector<Json> tensors = settings.argument(0, {}).items();
  const auto count = static_cast<int>(tensors.size() + constants.items().size());
  std::size_t next = 0;
  for (int position = 0; position < count; ++position) {
    const Json constant = constants[text(position)];
    require(constant || next < tensors.size(), "the constants do not fit among the inputs");
    settings.set(position, constant ? constant : tensors[next++]);
  }
  for (const auto& [name, attribute] : node["attr"].members()) {
    // These repeat what the inputs show.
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

Callee callee_of(Call& call) {
  const std::string& type = call.layer.type;
  if (call.layer.kind == Layer::Kind::function) return {Library::keras, type, type};
  if (type == "TensorFlowOpLayer") {
    const std::string op = unpack_graph_node(call);
    return {Library::graph_node, op, "op." + op};
  }
  const std::string symbol = call.settings.string("function", "");
  return {Library::tensorflow, symbol, python_name(symbol)};
}

Flows translate(Call& call) {
  const Callee callee = callee_of(call);
  const auto found = table().find(callee.key);
  if (found == table().end()) not_supported("the function ", callee.name, " is not supported");

  Arguments arguments(call, callee.library);
  Flows outputs;
  try {
    outputs = found->second(arguments);
  } catch (const Error& error) {
    // Keras has accepted these arguments, so they are in a form that netlift lacks.
    for (const auto& [place, flow] : call.passed) {
      if (flow.follows_placeholder) throw;
    }
    not_supported(callee.name, ": ", error.what());
  }
  for (Flow& output : outputs) {
    const bool is_float32 = output.value.dtype() == DType::float32;
    const Flow wide = widened(output.value);
    output.value = wide.value;
    output.narrow = is_float32 ? arguments.narrow_result() : wide.narrow;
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

std::vector<std::string> supported_functions() {
  std::vector<std::string> names;
  for (const auto& [name, function] : functions::table()) names.push_back(name);
  return names;
}

bool is_known_function(std::string_view name) { return functions::table().contains(name); }

Flows translate_function(Call& call) { return functions::translate(call); }

}  // namespace netlift::keras
