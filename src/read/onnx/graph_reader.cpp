#include "read/onnx/graph_reader.h"

#include <algorithm>

#include "base/budget.h"
#include "compose/custom.h"
#include "compose/deferred.h"
#include "ops/unsupported.h"
#include "read/common/fatal_error.h"
#include "read/onnx/ops/table.h"

namespace netlift::onnx {
namespace {

constexpr std::int64_t first_opset = 7;
constexpr std::int64_t last_opset = 29;

using GraphContext = GraphReader::GraphContext;

// Replaces each reference to an attribute of the calling node by that attribute, or drops it if the
// caller has none.
Attributes resolve_references(const Attributes& attributes, const Attributes* arguments) {
  Attributes result;
  for (const auto& [name, value] : attributes) {
    const auto* reference = std::get_if<AttributeReference>(&value);
    if (reference == nullptr || arguments == nullptr) {
      result[name] = value;
    } else if (const auto given = arguments->find(reference->name); given != arguments->end()) {
      result[name] = given->second;
    }
  }
  return result;
}

Operands add_node(Graph& graph, Op op, const Operands& inputs) {
  std::vector<Value> values(inputs.size());
  std::ranges::transform(inputs, values.begin(), &Wire::value);
  Operands outputs;
  for (const Value value : graph.add_node(std::move(op), std::move(values))) {
    outputs.emplace_back(Wire(graph, value));
  }
  return outputs;
}

Fact default_output_type(const Operands& inputs) {
  const bool has_tensor = !inputs.empty() && inputs[0] && inputs[0].dtype() != DType::list;
  return {has_tensor ? inputs[0].dtype() : DType::float32, Shape::unranked()};
}

// Stands in for a node that cannot be translated. An empty `reason` means that an earlier node is
// to blame. The outputs have the types that the file declares, or else guessed ones.
Operands add_unsupported(std::string reason, const NodeDef& node, const Operands& inputs,
                         const GraphContext& context, ErrorKind kind = ErrorKind::unsupported) {
  ops::Unsupported op{std::move(reason), {}, kind};
  const auto& declared = context.definition.declared;
  for (const std::string& name : node.outputs) {
    Fact fact = declared.contains(name) ? declared.at(name) : default_output_type(inputs);
    op.outputs.push_back({fact.dtype, fact.shape.without_symbols()});
  }
  if (node.outputs.empty()) return {};
  Operands outputs = add_node(context.graph, std::move(op), inputs);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    outputs[index].has_guessed_type = !declared.contains(node.outputs[index]);
  }
  return outputs;
}

Operands add_custom(const CustomLayer& code, const NodeDef& node, const Operands& inputs,
                    const GraphContext& context) {
  if (std::ranges::any_of(inputs, &Operand::has_guessed_type))
    return add_unsupported("", node, inputs, context);
  const std::vector<Wire> values =
      emit_custom(context.graph, code, {inputs.begin(), inputs.end()}, node.outputs.size());
  return {values.begin(), values.begin() + std::ssize(node.outputs)};
}

// Fails if the translation overlooked an attribute, an input or an output. Otherwise rounds the
// results that were computed in float32 back to their half-float type.
Operands finish(const Operator& entry, const NodeContext& node_context, const Operands& inputs,
                Operands outputs) {
  node_context.require_all_read();
  for (int index = static_cast<int>(outputs.size()); index < node_context.output_count(); ++index) {
    require(!node_context.wants(index), "output ", index, " is not supported");
  }
  outputs.resize(node_context.output_count());
  for (Operand& output : outputs) {
    if (!output) continue;
    const Wire computed = output;
    const DType stored = entry.result_dtype(computed.dtype(), inputs);
    if (stored == computed.dtype()) continue;
    output = cast(computed, stored);
    output.unrounded = computed;
  }
  return outputs;
}

// Adds an ops::Deferred that translates the node again once its inputs' shapes or values are known.
// `attempt` is the translation that failed, which may have declared the outputs' types.
Operands defer(const Operator& entry, const NodeSettings& settings, const NodeContext& attempt,
               const Operands& inputs) {
  ops::Deferred op;
  for (int index = 0; index < attempt.output_count(); ++index) {
    if (!attempt.wants(index)) continue;
    const Fact fact = index < std::ssize(attempt.declared_outputs) ? attempt.declared_outputs[index]
                                                                   : default_output_type(inputs);
    op.outputs.push_back({entry.result_dtype(fact.dtype, inputs), fact.shape});
  }
  // The wires in the captured `inputs` dangle once reading ends. Only their types are used.
  op.build = [&entry, settings, inputs](Graph& graph, const std::vector<Wire>& wires) {
    Operands now = inputs;
    for (std::size_t index = 0; index < now.size(); ++index)
      now[index] = now[index].as(wires[index]);
    NodeContext node_context(graph, settings, entry.prepare(now));
    const Operands outputs = finish(entry, node_context, now, entry.build(node_context));
    std::vector<Wire> wanted;
    for (int index = 0; index < node_context.output_count(); ++index) {
      if (node_context.wants(index)) wanted.push_back(outputs[index]);
    }
    return wanted;
  };
  Operands outputs(attempt.output_count());
  if (op.outputs.empty()) return outputs;
  const Operands wanted = add_node(attempt.graph(), std::move(op), inputs);
  for (int index = 0, next = 0; index < attempt.output_count(); ++index) {
    if (attempt.wants(index)) outputs[index] = {wanted[next++], attempt.declared_items};
  }
  return outputs;
}

bool has_unranked_tensor(const Operands& inputs) {
  return std::ranges::any_of(inputs, [](const Operand& x) {
    return x && x.dtype() != DType::list && !x.shape().is_ranked();
  });
}

bool has_subgraph(const Attributes& attributes) {
  return std::ranges::any_of(attributes, [](const auto& entry) {
    return std::holds_alternative<std::shared_ptr<const GraphDef>>(entry.second);
  });
}

// A translation that fails now may succeed once ranks or values are known, and is then deferred. A
// node with subgraphs never is, because the ops::Deferred would outlive this reader.
Operands read_or_defer(const Operator& entry, const NodeSettings& settings,
                       NodeContext& node_context, const Operands& inputs, bool may_be_skipped) {
  Operands outputs;
  try {
    outputs = entry.build(node_context);
  } catch (const Error& error) {
    const bool may_pass_later = dynamic_cast<const NotKnownYet*>(&error) != nullptr ||
                                has_unranked_tensor(inputs) || may_be_skipped;
    if (!may_pass_later || has_subgraph(settings.attributes)) throw;
    return defer(entry, settings, node_context, inputs);
  }
  return finish(entry, node_context, inputs, std::move(outputs));
}

void require_known_opset(std::int64_t opset) {
  if (opset >= first_opset && opset <= last_opset) return;
  throw FatalModelError(
      Error(text("the model has opset ", opset, ", and netlift reads ", first_opset, " to ",
                 last_opset, "; convert it with onnx.version_converter"),
            ErrorKind::unsupported));
}

}  // namespace

const Operand& look_up(const Scope& scope, const std::string& name) {
  const auto found = scope.find(name);
  if (found != scope.end()) return found->second;
  throw FatalModelError(
      Error(text('"', name, "\" is read but never defined"), ErrorKind::bad_model));
}

Operand add_unsupported_value(Graph& graph, const std::string& noun, const std::string& name,
                              const UnsupportedValue& value) {
  const std::shared_ptr<const Origin> outer = graph.origin();
  graph.set_origin(std::make_shared<const Origin>(Origin{noun, name, "unsupported type"}));
  Operand result =
      add_node(graph, ops::Unsupported{value.reason, {default_output_type({})}}, {})[0];
  graph.set_origin(outer);
  result.has_guessed_type = true;
  return result;
}

Operand add_initializer(Graph& graph, const std::string& name, const Attribute& value) {
  const auto* constant = std::get_if<Constant>(&value);
  if (constant == nullptr)
    return add_unsupported_value(graph, "weight", name, std::get<UnsupportedValue>(value));
  return Wire(graph, graph.add_constant(*constant));
}

std::string qualified_type(const NodeDef& node) {
  return node.domain.empty() ? node.type : text(node.domain, ".", node.type);
}

Operands GraphReader::read_node(const NodeDef& node, const Scope& scope,
                                const GraphContext& context) {
  // Nodes are counted as they are inlined, since a few functions that call each other can expand to
  // any number.
  Budget::spend_node();
  Operands inputs;
  for (const std::string& name : node.inputs) {
    inputs.push_back(name.empty() ? Operand() : look_up(scope, name));
  }
  NodeSettings settings{context.opset, resolve_references(node.attributes, context.arguments)};
  for (const std::string& name : node.outputs) settings.wanted.push_back(!name.empty());
  if (node.domain.empty()) require_known_opset(context.opset);

  try {
    const ErrorScope default_kind(ErrorKind::unsupported);
    if (const std::optional<CustomLayer> code =
            find_custom_layer(options_, node.name, qualified_type(node),
                              [&] { return attributes_json(settings.attributes); })) {
      return add_custom(*code, node, inputs, context);
    }
    // A function that the file defines takes precedence over netlift's operator of that name.
    if (const auto function = model_.functions.find({node.domain, node.type, node.overload});
        function != model_.functions.end()) {
      require(!has_subgraph(settings.attributes), "a function cannot be given a graph");
      Operands outputs = inline_function(function->second, settings.attributes, inputs, context);
      require(outputs.size() >= node.outputs.size(), "the function has ", outputs.size(),
              " outputs");
      outputs.resize(node.outputs.size());
      return outputs;
    }
    const Operator* entry =
        node.overload.empty() ? operator_table().find(qualified_type(node)) : nullptr;
    require(entry != nullptr, "this operator is not supported");
    if (std::ranges::any_of(inputs, &Operand::has_guessed_type)) {
      return add_unsupported("", node, inputs, context);
    }
    NodeContext node_context(context.graph, settings, entry->prepare(inputs));
    for (const std::string& name : node.captures)
      node_context.captured[name] = look_up(scope, name);
    bool has_guessed_output = false;
    node_context.read_subgraph = [&](const GraphDef& body, Graph& graph, const Operands& given,
                                     const Scope& outer) {
      Operands outputs =
          read_body({graph, body, context.opset, context.arguments, context.owner,
                     context.depth + 1, context.may_be_skipped || &graph != &context.graph},
                    given, outer);
      has_guessed_output =
          has_guessed_output || std::ranges::any_of(outputs, &Operand::has_guessed_type);
      return outputs;
    };
    Operands outputs =
        read_or_defer(*entry, settings, node_context, inputs, context.may_be_skipped);
    for (Operand& output : outputs) output.has_guessed_type = has_guessed_output;
    return outputs;
  } catch (const FatalModelError&) {
    throw;
  } catch (const Error& error) {
    const bool is_inner = context.depth > 0;
    const std::string where =
        is_inner ? text("its node \"", node.name, "\" (", qualified_type(node), "): ") : "";
    return add_unsupported(text(where, error), node, inputs, context, error.kind());
  }
}

Operands GraphReader::read_body(const GraphContext& context, const Operands& inputs, Scope scope) {
  check_nesting(context.depth, "the nesting of functions and subgraphs");
  const GraphDef& body = context.definition;
  context.graph.set_origin(context.owner);
  for (const auto& [name, value] : body.initializers) {
    scope[name] = add_initializer(context.graph, name, value);
  }
  require(inputs.size() <= body.inputs.size(), "the body takes ", body.inputs.size(),
          " inputs but ", inputs.size(), " were given");
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    scope[body.inputs[index].name] = inputs[index];
  }
  for (const NodeDef& node : body.nodes) {
    if (context.may_be_skipped) {
      const std::string& name = node.name.empty() ? context.owner->name : node.name;
      context.graph.set_origin(std::make_shared<const Origin>(
          Origin{"node", name, qualified_type(node), context.owner}));
    }
    const Operands outputs = read_node(node, scope, context);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      scope[node.outputs[index]] = outputs[index];
    }
  }
  context.graph.set_origin(context.owner);
  Operands outputs;
  for (const std::string& name : body.outputs) outputs.push_back(look_up(scope, name));
  return outputs;
}

Operands GraphReader::inline_function(const FunctionDef& function, Attributes arguments,
                                      Operands inputs, const GraphContext& caller) {
  arguments.insert(function.defaults.begin(), function.defaults.end());
  inputs.resize(std::max(inputs.size(), function.body.inputs.size()));
  return read_body(
      {caller.graph, function.body, function.opset != 0 ? function.opset : caller.opset, &arguments,
       caller.owner, caller.depth + 1, caller.may_be_skipped},
      inputs, {});
}

}  // namespace netlift::onnx
