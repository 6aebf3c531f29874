#include "read/onnx/reader.h"

#include <algorithm>

#include "base/error_context.h"
#include "compose/expression.h"
#include "read/onnx/graph_reader.h"
#include "read/protobuf/peek.h"

namespace netlift::onnx {
namespace {

// Reads the main graph, whose tensors and nodes are the ones that a user can name. The inputs that
// are `given` lose their default values.
class MainGraph {
 public:
  MainGraph(const ModelDef& model, const LoadOptions& options, std::set<std::string> given)
      : model_(model),
        options_(options),
        given_(std::move(given)),
        builder_(options),
        reader_(model, options) {}

  Network read() && {
    const GraphDef& main = model_.graph;
    for (const Declaration& input : main.inputs) {
      if (!main.initializers.contains(input.name)) add_input(input);
    }
    for (const Declaration& input : main.inputs) {
      if (given_.contains(input.name)) add_input(input);
    }
    for (const auto& [name, value] : main.initializers) {
      if (given_.contains(name)) continue;
      define(name, add_initializer(graph(), name, value));
      stored_.insert(name);
    }
    for (const NodeDef& node : main.nodes) add_node(node);
    for (const auto& [name, expression] : options_.replacements) {
      require(std::ranges::count(main.nodes, name, &NodeDef::name) > 0, "there is no node named \"",
              name, "\" to replace");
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

  void add_input(const Declaration& input) {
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
      define(input.name,
             add_unreadable(graph(), "input", input.name, std::get<Unreadable>(input.type)));
    }
  }

  // Returns false for a sequence or an empty optional, which a user can neither give nor get.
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
      std::vector<Wire> inputs;
      std::vector<Wire> weights;
      for (const std::string& name : node.inputs) {
        if (!name.empty())
          (stored_.contains(name) ? weights : inputs).push_back(look_up(scope_, name));
      }
      require(!inputs.empty() && node.outputs.size() == 1,
              "an expression replaces only a node with inputs and one output");
      return {expression(replacement->second, inputs, weights)};
    });
  }

  void add_node(const NodeDef& node) {
    SourceLayer layer{std::make_shared<const Origin>(Origin{"node", node.name, full_type(node)}),
                      settings_of(node.attributes)};
    graph().set_origin(layer.origin);
    const Operands outputs = read_or_replace(node, layer.origin);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (name.empty() || !define(name, outputs[index])) continue;
      layer.outputs.push_back({name, scope_[name].value()});
    }
    if (full_type(node) == "Constant" && layer.outputs.size() == 1 && outputs[0].fact().constant) {
      stored_.insert(layer.outputs[0].name);
      return;
    }
    for (const auto* names : {&node.inputs, &node.captures}) {
      for (const std::string& name : *names) list_input(name, layer);
    }
    builder_.network().layers.push_back(std::move(layer));
  }

  // Sizes, axes and scalars are stored as weights are, but nobody would count them as parameters.
  void list_input(const std::string& name, SourceLayer& layer) {
    if (name.empty()) return;
    const Constant values = stored_.contains(name) ? scope_[name].fact().constant : Constant();
    if (!values) {
      layer.inputs.push_back(name);
    } else if (!values.shape().empty() && values.dtype() != DType::int64) {
      layer.weights.push_back({name, values});
    }
  }

  Value output_value(const std::string& name) {
    const Operand& output = look_up(scope_, name);
    if (output && output.dtype() != DType::list) return output.value();
    return add_unreadable(graph(), "output", name, {"a model's outputs must be dense tensors"})
        .value();
  }

  const ModelDef& model_;
  const LoadOptions& options_;
  const std::set<std::string> given_;
  NetworkBuilder builder_;
  GraphReader reader_;
  Scope scope_;
  // The initializers, and the outputs of Constant nodes.
  std::set<std::string> stored_;
};

// The inputs that have initializers. Before IR version 4 those are just the weights, which every
// file had to list.
std::set<std::string> inputs_with_defaults(const ModelDef& model) {
  std::set<std::string> names;
  for (const Declaration& input : model.graph.inputs) {
    if (model.ir_version >= 4 && model.graph.initializers.contains(input.name))
      names.insert(input.name);
  }
  return names;
}

// An input that has a default takes its place as an input if it is `given`, or has a given shape.
Network read_graph(const ModelDef& model, LoadOptions options, std::set<std::string> given = {}) {
  for (const std::string& name : inputs_with_defaults(model)) {
    if (options.shapes.contains(name)) given.insert(name);
  }
  // A shape without a name is still that of the one input that has no default.
  const auto is_required = [&](const Declaration& input) {
    return !model.graph.initializers.contains(input.name);
  };
  if (!given.empty() && options.shapes.contains("") &&
      std::ranges::count_if(model.graph.inputs, is_required) == 1) {
    options.shapes[std::ranges::find_if(model.graph.inputs, is_required)->name] =
        options.shapes.extract("").mapped();
  }
  try {
    return MainGraph(model, options, std::move(given)).read();
  } catch (const std::runtime_error& error) {
    fail(error.what());
  }
}

OptionalInputs optional_inputs_of(std::shared_ptr<const ModelDef> model, LoadOptions options,
                                  bool has_state) {
  std::set<std::string> names = inputs_with_defaults(*model);
  std::erase_if(names, [&](const std::string& name) { return options.shapes.contains(name); });
  if (names.empty()) return {};
  // A second graph would have a state of its own, and the caller's code for custom layers need not
  // outlive the load.
  if (has_state || !options.custom_layers.empty()) {
    return {std::move(names), [](const std::set<std::string>& given) -> Network {
              fail("to replace the default value of \"", *given.begin(),
                   "\" in this model, give its shape when the model is loaded");
            }};
  }
  return {std::move(names),
          [model = std::move(model), options = std::move(options)](
              const std::set<std::string>& given) { return read_graph(*model, options, given); }};
}

}  // namespace

// Every writer starts with the IR version. A SavedModel starts with a version too, but has no
// field 7.
bool recognizes(const files::Path& path) {
  const std::string start = protobuf::start_of(path);
  if (protobuf::first_text_field(start) == "ir_version") return true;
  const std::vector<protobuf::Field> fields = protobuf::leading_fields(start);
  constexpr int graph_field = 7;
  return !fields.empty() && fields[0].number == 1 && !fields[0].has_bytes &&
         protobuf::has_bytes_field(path, graph_field);
}

Network read(const files::Path& path, const LoadOptions& options) {
  require(options.weights.empty(),
          "an ONNX model holds or names its own weights; leave out --weights");
  const auto model = std::make_shared<const ModelDef>(parse_model(path));
  Network network = read_graph(*model, options);
  network.optional_inputs = optional_inputs_of(model, options, !network.graph.states().empty());
  return network;
}

}  // namespace netlift::onnx
