#include "formats/keras/functions/functions.h"

#include <algorithm>

#include "formats/keras/functions/arguments.h"
#include "formats/keras/reader.h"
#include "tensor/trim.h"

namespace netlift::keras {
namespace {

using Library = Arguments::Library;
using Function = FunctionTable::value_type::second_type;

std::map<std::string, Function> all_functions() {
  std::map<std::string, Function> all;
  for (const FunctionTable& family :
       {elementwise_functions(), indexing_functions(), network_functions(), reduction_functions(),
        shape_functions()}) {
    for (auto [names, function] : family) {
      while (!names.empty()) {
        const std::string_view name = names.substr(0, names.find(' '));
        all.emplace(name, function);
        names.remove_prefix(std::min(name.size() + 1, names.size()));
      }
    }
  }
  return all;
}

const std::map<std::string, Function>& table() {
  static const std::map<std::string, Function> functions = all_functions();
  return functions;
}

// Other modules have functions of the same names that mean something else.
std::string table_key(std::string_view name) {
  for (const std::string_view module :
       {"compat.v1.", "__operators__.", "math.", "nn.", "linalg."}) {
    if (name.starts_with(module)) name.remove_prefix(module.size());
  }
  std::string key = lower_case(name);
  std::erase(key, '_');
  return key;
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
    if (name.starts_with('T') || name.starts_with('_') || name == "N" || name == "SrcT" ||
        name == "Index") {
      continue;
    }
    const Json value = attribute["list"] ? attribute["list"] : attribute;
    settings.set(name, value.items().empty() ? Json() : value.items()[0]);
  }
  return node["op"].string();
}

std::pair<Library, std::string> identify(Call& call) {
  const std::string& type = call.layer.type;
  if (call.layer.kind == Layer::Kind::function) return {Library::keras, type};
  if (type == "TensorFlowOpLayer") return {Library::graph_node, unpack_graph_node(call)};
  return {Library::tensorflow, call.settings.string("function", "")};
}

// Floats that all came from 16-bit floats stay so.
std::optional<DType> narrow_dtype(const Call& call) {
  std::optional<DType> narrow;
  for (const auto& [place, flow] : call.passed) {
    if (!is_float(flow.value.dtype())) continue;
    if (!flow.narrow) return std::nullopt;
    narrow = flow.narrow;
  }
  return narrow;
}

}  // namespace

bool is_function_call(const Layer& layer) {
  if (layer.kind != Layer::Kind::built_in) return layer.kind == Layer::Kind::function;
  return layer.type == "TFOpLambda" || layer.type == "SlicingOpLambda" ||
         layer.type == "TensorFlowOpLayer";
}

std::vector<std::string> supported_functions() {
  std::vector<std::string> names;
  for (const auto& [name, function] : table()) names.push_back(name);
  return names;
}

bool is_known_function(std::string_view name) { return table().contains(table_key(name)); }

Flows translate_function(Call& call) {
  const auto [library, name] = identify(call);
  const std::string key = table_key(name);
  const auto found = table().find(key);
  if (found == table().end()) not_supported("the function ", name, " is not supported");

  Arguments arguments(call, library);
  Flows outputs;
  try {
    outputs = found->second(arguments);
  } catch (const Error& error) {
    // Keras has accepted these arguments, so they are in a form that netlift lacks.
    for (const auto& [place, flow] : call.passed) {
      if (flow.follows_placeholder) throw;
    }
    not_supported(name, ": ", error.what());
  }
  for (Flow& output : outputs) {
    const bool inherits = output.value.dtype() == DType::float32 && key != "cast";
    output = widened(output.value);
    if (inherits) output.narrow = narrow_dtype(call);
  }
  return outputs;
}

}  // namespace netlift::keras
