#include "read/onnx/reader.h"

#include <algorithm>

#include "base/error_context.h"
#include "base/option.h"
#include "compose/expression.h"
#include "read/onnx/graph_reader.h"
#include "read/onnx/inner_weights.h"
#include "read/protobuf/peek.h"

namespace netlift::onnx {
namespace {

// Reads the main graph, whose tensors and nodes are the only ones that a user can name. The inputs
// in `overridden` have an initializer as their default, which is dropped so that a run can feed
// them.
class MainGraphReader {
 public:
  MainGraphReader(const ModelDef& model, const LoadOptions& options,
                  std::set<std::string> overridden)
      : model_(model),
        options_(options),
        overridden_(std::move(overridden)),
        builder_(options),
        reader_(model, options) {}

  Network read() && {
    const GraphDef& main = model_.graph;
    for (const ValueInfo& input : main.inputs) {
      if (!main.initializers.contains(input.name)) add_input(input);
    }
    for (const ValueInfo& input : main.inputs) {
      if (overridden_.contains(input.name)) add_input(input);
    }
    for (const auto& [name, value] : main.initializers) {
      if (overridden_.contains(name)) continue;
      define(name, add_initializer(graph(), name, value));
      constants_.insert(name);
    }
    for (const NodeDef& node : main.nodes) add_node(node);
    for (const auto& [name, expression] : options_.replacements) {
      require(std::ranges::count(main.nodes, name, &NodeDef::name) > 0, ErrorKind::bad_input,
              "there is no node named \"", name, "\" to replace");
    }
    std::vector<Port> outputs;
    for (const std::string& name : main.outputs) outputs.push_back({name, output_value(name)});
    builder_.network().format = "onnx";
    for (const auto& entry : model_.metadata) {
      if (!entry.first.starts_with(state_mark)) builder_.network().metadata.insert(entry);
    }
    builder_.network().saved_with =
        text(model_.producer, model_.producer.empty() ? "" : ", ", "opset ", model_.opset);
    return std::move(builder_).finish(outputs);
  }

 private:
  Graph& graph() { return builder_.graph(); }

  // Metadata that netlift's own writer adds can mark an input as state, which a session carries
  // from run to run.
  void add_input(const ValueInfo& input) {
    const auto* type = std::get_if<Fact>(&input.type);
    const auto next = model_.metadata.find(text(state_mark, input.name));
    if (type != nullptr && next != model_.metadata.end()) {
      const auto stored = model_.graph.initializers.find(initial_state_name(input.name));
      const Constant initial =
          stored == model_.graph.initializers.end()
              ? Constant()
              : add_initializer(graph(), stored->first, stored->second).fact().constant;
      scope_[input.name] = Wire(
          graph(),
          builder_.add_state_input(input.name, type->dtype, type->shape, next->second, initial));
    } else if (type != nullptr) {
      scope_[input.name] = Wire(graph(), builder_.add_input(input.name, type->dtype, type->shape));
    } else {
      define(input.name, add_unsupported_value(graph(), "input", input.name,
                                               std::get<UnsupportedValue>(input.type)));
    }
  }

  // Puts a value in scope, and lets the user feed or fetch it by name. Returns false for a sequence
  // or an empty optional, which cannot be fed or fetched.
  bool define(const std::string& name, const Operand& value) {
    const bool is_tensor = value && value.dtype() != DType::list;
    const Value named = is_tensor ? builder_.name_tensor(name, value.value()) : value.value();
    scope_[name] = named == value.value() ? value : Operand(Wire(graph(), named));
    return is_tensor;
  }

  Operands read_or_replace(const NodeDef& node, const std::shared_ptr<const Origin>& origin) {
    const auto replacement = options_.replacements.find(node.name);
    return with_context(to_string(*origin), [&]() -> Operands {
      if (replacement == options_.replacements.end()) {
        return reader_.read_node(node, scope_,
                                 {graph(), model_.graph, model_.opset, nullptr, origin});
      }
      const ErrorScope scope(ErrorKind::bad_input);
      std::vector<Wire> inputs;
      std::vector<Wire> weights;
      for (const std::string& name : node.inputs) {
        if (!name.empty())
          (constants_.contains(name) ? weights : inputs).push_back(look_up(scope_, name));
      }
      require(!inputs.empty() && node.outputs.size() == 1,
              "an expression replaces only a node with inputs and one output");
      return {expression(replacement->second, inputs, weights)};
    });
  }

  void add_node(const NodeDef& node) {
    SourceLayer layer{
        std::make_shared<const Origin>(Origin{"node", node.name, qualified_type(node)}),
        attributes_json(node.attributes)};
    graph().set_origin(layer.origin);
    const Operands outputs = read_or_replace(node, layer.origin);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (name.empty() || !define(name, outputs[index])) continue;
      layer.outputs.push_back({name, scope_[name].value()});
    }
    if (qualified_type(node) == "Constant" && layer.outputs.size() == 1 &&
        outputs[0].fact().constant) {
      constants_.insert(layer.outputs[0].name);
      return;
    }
    for (const auto* names : {&node.inputs, &node.captures}) {
      for (const std::string& name : *names) add_layer_input(name, layer);
    }
    add_inner_weights(model_, node, layer.weights);
    builder_.network().layers.push_back(std::move(layer));
  }

  // Lists a node's input as one of the layer's inputs or weights, for `inspect`.
  void add_layer_input(const std::string& name, SourceLayer& layer) {
    if (name.empty()) return;
    const Constant values = constants_.contains(name) ? scope_[name].fact().constant : Constant();
    if (!values) {
      layer.inputs.push_back(name);
    } else if (is_parameter(values)) {
      layer.weights.push_back({name, values});
    }
  }

  Value output_value(const std::string& name) {
    const Operand& output = look_up(scope_, name);
    if (output && output.dtype() != DType::list) return output.value();
    return add_unsupported_value(graph(), "output", name,
                                 {"a model's outputs must be dense tensors"})
        .value();
  }

  const ModelDef& model_;
  const LoadOptions& options_;
  const std::set<std::string> overridden_;
  NetworkBuilder builder_;
  GraphReader reader_;
  Scope scope_;
  // The names of the initializers and of the outputs of Constant nodes.
  std::set<std::string> constants_;
};

// The inputs whose initializer is a default value. Before IR version 4 every weight had to be
// listed as an input too, so none of them counts.
std::set<std::string> inputs_with_defaults(const ModelDef& model) {
  std::set<std::string> names;
  for (const ValueInfo& input : model.graph.inputs) {
    if (model.ir_version >= 4 && model.graph.initializers.contains(input.name))
      names.insert(input.name);
  }
  return names;
}

// An input that has a default becomes a real input if it is in `overridden` or the options give it
// a shape.
Network read_graph(const ModelDef& model, LoadOptions options,
                   std::set<std::string> overridden = {}) {
  for (const std::string& name : inputs_with_defaults(model)) {
    if (is_fed_by_user(options, name)) overridden.insert(name);
  }
  // An unnamed shape still belongs to the only input that has no default.
  const auto is_required = [&](const ValueInfo& input) {
    return !model.graph.initializers.contains(input.name);
  };
  if (!overridden.empty() && options.shapes.contains("") &&
      std::ranges::count_if(model.graph.inputs, is_required) == 1) {
    options.shapes[std::ranges::find_if(model.graph.inputs, is_required)->name] =
        options.shapes.extract("").mapped();
  }
  return MainGraphReader(model, options, std::move(overridden)).read();
}

OptionalInputs optional_inputs_of(std::shared_ptr<const ModelDef> model, LoadOptions options,
                                  bool has_state) {
  std::set<std::string> names = inputs_with_defaults(*model);
  std::erase_if(names, [&](const std::string& name) { return is_fed_by_user(options, name); });
  if (names.empty()) return {};
  // Overriding a default reads the graph a second time. That is impossible with state, which the
  // two graphs would not share, and with custom layers, whose factories need not outlive the load.
  if (has_state || !options.custom_layers.empty()) {
    return {std::move(names), [](const std::set<std::string>& overridden) -> Network {
              fail(ErrorKind::bad_input, "to replace the default value of \"", *overridden.begin(),
                   "\" in this model, give its shape when the model is loaded");
            }};
  }
  return {std::move(names), [model = std::move(model), options = std::move(options)](
                                const std::set<std::string>& overridden) {
            return read_graph(*model, options, overridden);
          }};
}

}  // namespace

// Every writer puts the IR version first. A SavedModel also starts with a version number, but it
// has no field 7, which is ONNX's graph.
bool recognizes(const files::Path& path) {
  const std::string start = protobuf::start_of(path);
  if (protobuf::first_text_field(start) == "ir_version") return true;
  const std::vector<protobuf::Field> fields = protobuf::leading_fields(start);
  constexpr int graph_field = 7;
  return !fields.empty() && fields[0].number == 1 && !fields[0].has_bytes &&
         protobuf::has_bytes_field(path, graph_field);
}

Network read(const files::Path& path, const LoadOptions& options) {
  require(options.weights.empty(), ErrorKind::bad_input,
          "an ONNX model holds or names its own weights; leave out ", option("weights"));
  const auto model = std::make_shared<const ModelDef>(parse_model(path));
  Network network = read_graph(*model, options);
  network.optional_inputs = optional_inputs_of(model, options, !network.graph.states().empty());
  return network;
}

}  // namespace netlift::onnx
