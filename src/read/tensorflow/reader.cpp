#include "read/tensorflow/reader.h"

#include <algorithm>

#include "base/fail.h"
#include "base/option.h"
#include "read/tensorflow/file/decode.h"
#include "read/tensorflow/interface.h"
#include "read/tensorflow/startup.h"
#include "read/tensorflow/translation.h"

namespace netlift::tensorflow {
namespace {

std::string without_port_zero(const std::string& name) {
  return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

// The reader calls a node's first output "node", which users may also write as "node:0".
LoadOptions with_plain_names(const LoadOptions& given) {
  LoadOptions options = given;
  for (std::string& name : options.outputs) name = without_port_zero(name);
  for (auto* shapes : {&options.shapes, &options.data_shapes}) {
    for (const auto& [name, shape] : std::exchange(*shapes, {}))
      (*shapes)[without_port_zero(name)] = shape;
  }
  return options;
}

EdgeValues add_inputs(GraphScope& scope, const Interface& interface) {
  Translation& translation = scope.translation;
  EdgeValues inputs;
  for (const Interface::Input& input : interface.inputs) {
    const auto origin = std::make_shared<const Origin>(Origin{"input", input.name, "Placeholder"});
    const std::optional<DType> dtype = dtype_for(input.type);
    if (!dtype) {
      const Blocker blocker{origin,
                            text("tensors of ", type_name(input.type), " are not supported")};
      inputs.push_back(add_unsupported(scope.graph, std::make_shared<Blocker>(blocker),
                                       {{DType::float32, Shape::unranked()}})[0]);
      continue;
    }
    EdgeValue value = translation.add_input(input.name, *dtype, input.shape);
    value.name = input.name;
    translation.builder.network().layers.push_back(
        {origin, "{}", {}, {{input.name, value.wire.value()}}});
    inputs.push_back(translation.name_tensor(input.tensor, value));
  }
  return inputs;
}

std::vector<Port> translate_graph(Translation& translation, const Interface& interface) {
  GraphScope scope{translation, translation.builder.graph()};
  for (Variable* variable : translation.variables.states()) {
    const auto& [name, initial] = *variable->initial;
    scope.states[variable] = Wire(scope.graph, scope.graph.add_state(name, initial));
  }
  const auto first_states = scope.states;
  const EdgeValues results = translate(scope, interface.region, add_inputs(scope, interface),
                                       std::vector<bool>(interface.outputs.size(), true), {});
  for (const auto& [variable, first] : first_states) {
    scope.graph.update_state(first.wire.value(), scope.states.at(variable).wire.value());
  }
  std::vector<Port> outputs;
  for (std::size_t at = 0; at < results.size(); ++at) {
    const std::string& name = interface.outputs[at];
    require(!results[at].is_dead, ErrorKind::unsupported, "\"", name,
            "\" lies in a branch that is not taken");
    const Wire wire = scope.read(results[at]).wire;
    require(wire && wire.dtype() != DType::list, ErrorKind::unsupported, "\"", name,
            "\" is not a tensor");
    outputs.push_back({name, wire.value()});
  }
  guard_outputs(scope.graph, outputs, std::move(scope.assertions));
  return outputs;
}

// A placeholder that only a dropped assertion or a dead branch reads need not be fed. Each
// placeholder that is neither an input nor replaced by a default is listed as unneeded.
void drop_unused_placeholders(Network& network, const Body& body) {
  const std::vector<int> uses = count_uses(network.graph);
  network.graph.drop_inputs([&](const Port& input) { return uses[input.value.index] == 0; });
  std::set<std::string> known(network.unneeded_inputs.begin(), network.unneeded_inputs.end());
  for (const Port& input : network.graph.inputs()) known.insert(input.name);
  std::set<std::string_view> defaulted;
  for (const SourceLayer& layer : network.layers) {
    const bool is_constant =
        !layer.outputs.empty() && network.graph.fact(layer.outputs[0].value).constant;
    if (is_constant) defaulted.insert(layer.origin->name);
  }
  for (const NodeDef& node : body.nodes) {
    if (!node.op.starts_with("Placeholder") || known.contains(node.name)) continue;
    if (!defaulted.contains(node.name)) network.unneeded_inputs.push_back(node.name);
  }
}

}  // namespace

bool recognizes(const files::Path& path) { return is_tensorflow(path); }

Network read(const files::Path& path, const LoadOptions& given) {
  const LoadOptions options = with_plain_names(given);
  require(options.replacements.empty(), ErrorKind::bad_input, option("replacements"),
          " is for Keras's layers; cut a TensorFlow graph with ", option("inputs", "NAME", "FILE"),
          " and ", option("outputs"));
  const ModelFiles model = locate(path, path.at(options.weights));
  const std::unique_ptr<ModelDef> definitions = decode(model, options.signature);
  Variables variables(*definitions, model.index);
  const Interface interface = find_interface(*definitions, options);
  run_startup(*definitions, variables, options);

  Network network;
  translate_until_stable(*definitions, options, variables, [&](Translation& translation) {
    translation.builder.network().notes = interface.notes;
    for (const std::string& note : model.notes) translation.note(note);
    const std::vector<Port> outputs = translate_graph(translation, interface);
    if (translation.is_stable()) network = std::move(translation.builder).finish(outputs);
  });
  if (!interface.has_signature) drop_unused_placeholders(network, definitions->body);
  network.format = "tensorflow";
  if (!definitions->version.empty()) network.saved_with = "TensorFlow " + definitions->version;
  return network;
}

}  // namespace netlift::tensorflow
