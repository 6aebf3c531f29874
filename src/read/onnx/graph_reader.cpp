#include "read/onnx/graph_reader.h"

#include <algorithm>

#include "base/budget.h"
#include "compose/custom.h"
#include "compose/deferred.h"
#include "ops/unsupported.h"
#include "read/onnx/ops/table.h"

namespace netlift::onnx {
namespace {

constexpr std::int64_t first_opset = 7;
constexpr std::int64_t last_opset = 29;

using Place = GraphReader::Place;

// A fault of the whole file. It is no Error, so that no node takes it for a reason of its own.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Attributes resolved(const Attributes& attributes, const Attributes* arguments) {
  Attributes result;
  for (const auto& [name, value] : attributes) {
    const auto* reference = std::get_if<Reference>(&value);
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

Fact like_first_of(const Operands& inputs) {
  const bool has_tensor = !inputs.empty() && inputs[0] && inputs[0].dtype() != DType::list;
  return {has_tensor ? inputs[0].dtype() : DType::float32, Shape::unranked()};
}

// Its outputs are whatever the file declares, and otherwise guesses.
Operands add_placeholder(std::string reason, const NodeDef& node, const Operands& inputs,
                         const Place& place) {
  ops::Unsupported op{std::move(reason)};
  const auto& declared = place.definition.declared;
  for (const std::string& name : node.outputs) {
    Fact fact = declared.contains(name) ? declared.at(name) : like_first_of(inputs);
    op.outputs.push_back({fact.dtype, fact.shape.without_symbols()});
  }
  if (node.outputs.empty()) return {};
  Operands outputs = add_node(place.graph, std::move(op), inputs);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    outputs[index].is_guess = !declared.contains(node.outputs[index]);
  }
  return outputs;
}

Operands add_custom(const CustomLayer& code, const NodeDef& node, const Operands& inputs,
                    const Place& place) {
  if (std::ranges::any_of(inputs, &Operand::is_guess))
    return add_placeholder("", node, inputs, place);
  const std::vector<Wire> values =
      emit_custom(place.graph, code, {inputs.begin(), inputs.end()}, node.outputs.size());
  return {values.begin(), values.begin() + std::ssize(node.outputs)};
}

// Fails if the reading left an attribute, an input or an output unaccounted for.
Operands finish(const Reading& reading, const Call& call, const Operands& inputs,
                Operands outputs) {
  const std::string unread = call.unread();
  require(unread.empty(), unread);
  for (int index = static_cast<int>(outputs.size()); index < call.output_count(); ++index) {
    require(!call.wants(index), "output ", index, " is not supported");
  }
  outputs.resize(call.output_count());
  for (Operand& output : outputs) {
    if (!output) continue;
    const Wire computed = output;
    const DType stored = reading.stored_dtype(computed.dtype(), inputs);
    if (stored == computed.dtype()) continue;
    output = cast(computed, stored);
    output.unrounded = computed;
  }
  return outputs;
}

Operands defer(const Reading& reading, const Call::Settings& settings, const Call& attempt,
               const Operands& inputs) {
  ops::Deferred op;
  for (int index = 0; index < attempt.output_count(); ++index) {
    if (!attempt.wants(index)) continue;
    const Fact fact =
        index < std::ssize(attempt.promised) ? attempt.promised[index] : like_first_of(inputs);
    op.outputs.push_back({reading.stored_dtype(fact.dtype, inputs), fact.shape});
  }
  // Only the types in the copy of `inputs` are used, as its wires do not outlive the reading.
  op.build = [&reading, settings, inputs](Graph& graph, const std::vector<Wire>& wires) {
    Operands now = inputs;
    for (std::size_t index = 0; index < now.size(); ++index)
      now[index] = now[index].as(wires[index]);
    Call call(graph, settings, reading.prepare(now));
    const Operands outputs = finish(reading, call, now, reading(call));
    std::vector<Wire> wanted;
    for (int index = 0; index < call.output_count(); ++index) {
      if (call.wants(index)) wanted.push_back(outputs[index]);
    }
    return wanted;
  };
  Operands outputs(attempt.output_count());
  if (op.outputs.empty()) return outputs;
  const Operands wanted = add_node(attempt.graph(), std::move(op), inputs);
  for (int index = 0, next = 0; index < attempt.output_count(); ++index) {
    if (attempt.wants(index)) outputs[index] = {wanted[next++], attempt.promised_items};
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

Operands read_or_defer(const Reading& reading, const Call::Settings& settings, Call& call,
                       const Operands& inputs, bool may_be_skipped) {
  Operands outputs;
  try {
    outputs = reading(call);
  } catch (const Error& error) {
    const bool may_pass_later = dynamic_cast<const NotKnownYet*>(&error) != nullptr ||
                                has_unranked_tensor(inputs) || may_be_skipped;
    if (!may_pass_later || has_subgraph(settings.attributes)) throw;
    return defer(reading, settings, call, inputs);
  }
  return finish(reading, call, inputs, std::move(outputs));
}

void require_known_opset(std::int64_t opset) {
  if (opset >= first_opset && opset <= last_opset) return;
  throw Malformed(text("the model has opset ", opset, ", and netlift reads ", first_opset, " to ",
                       last_opset, "; convert it with onnx.version_converter"));
}

}  // namespace

const Operand& look_up(const Scope& scope, const std::string& name) {
  const auto found = scope.find(name);
  if (found == scope.end()) throw Malformed(text("\"", name, "\" is read but never defined"));
  return found->second;
}

Operand add_unreadable(Graph& graph, const std::string& noun, const std::string& name,
                       const Unreadable& value) {
  const std::shared_ptr<const Origin> outer = graph.origin();
  graph.set_origin(std::make_shared<const Origin>(Origin{noun, name, "unsupported type"}));
  Operand result = add_node(graph, ops::Unsupported{value.reason, {like_first_of({})}}, {})[0];
  graph.set_origin(outer);
  result.is_guess = true;
  return result;
}

Operand add_initializer(Graph& graph, const std::string& name, const Attribute& value) {
  const auto* constant = std::get_if<Constant>(&value);
  if (constant == nullptr)
    return add_unreadable(graph, "weight", name, std::get<Unreadable>(value));
  return Wire(graph, graph.add_constant(*constant));
}

std::string full_type(const NodeDef& node) {
  return node.domain.empty() ? node.type : text(node.domain, ".", node.type);
}

Operands GraphReader::read_node(const NodeDef& node, const Scope& scope, const Place& place) {
  // Functions that call each other can stand for any number of nodes.
  Budget::spend_node();
  Operands inputs;
  for (const std::string& name : node.inputs) {
    inputs.push_back(name.empty() ? Operand() : look_up(scope, name));
  }
  Call::Settings settings{place.opset, resolved(node.attributes, place.arguments)};
  for (const std::string& name : node.outputs) settings.wanted.push_back(!name.empty());
  if (node.domain.empty()) require_known_opset(place.opset);

  try {
    if (const std::optional<CustomLayer> code =
            find_custom_layer(options_, node.name, full_type(node),
                              [&] { return settings_of(settings.attributes); })) {
      return add_custom(*code, node, inputs, place);
    }
    // What the file itself says that an operator is comes before what netlift knows by that name.
    if (const auto function = model_.functions.find({node.domain, node.type, node.overload});
        function != model_.functions.end()) {
      require(!has_subgraph(settings.attributes), "a function cannot be given a graph");
      Operands outputs = inline_function(function->second, settings.attributes, inputs, place);
      require(outputs.size() >= node.outputs.size(), "the function has ", outputs.size(),
              " outputs");
      outputs.resize(node.outputs.size());
      return outputs;
    }
    const Reading* reading = node.overload.empty() ? find_reading(full_type(node)) : nullptr;
    require(reading != nullptr, "this operator is not supported");
    if (std::ranges::any_of(inputs, &Operand::is_guess)) {
      return add_placeholder("", node, inputs, place);
    }
    Call call(place.graph, settings, reading->prepare(inputs));
    for (const std::string& name : node.captures) call.captured[name] = look_up(scope, name);
    bool has_guess = false;
    call.read_subgraph = [&](const GraphDef& body, Graph& graph, const Operands& given,
                             const Scope& outer) {
      Operands outputs =
          read_body({graph, body, place.opset, place.arguments, place.owner, place.depth + 1,
                     place.may_be_skipped || &graph != &place.graph},
                    given, outer);
      has_guess = has_guess || std::ranges::any_of(outputs, &Operand::is_guess);
      return outputs;
    };
    Operands outputs = read_or_defer(*reading, settings, call, inputs, place.may_be_skipped);
    for (Operand& output : outputs) output.is_guess = has_guess;
    return outputs;
  } catch (const Error& error) {
    const bool is_inner = place.depth > 0;
    const std::string where =
        is_inner ? text("its node \"", node.name, "\" (", full_type(node), "): ") : "";
    return add_placeholder(where + error.what(), node, inputs, place);
  }
}

Operands GraphReader::read_body(const Place& place, const Operands& inputs, Scope scope) {
  if (place.depth > Budget::maximum(&Limits::nesting)) {
    throw Malformed(Budget::refusal(&Limits::nesting, "the nesting of functions and subgraphs"));
  }
  const GraphDef& body = place.definition;
  place.graph.set_origin(place.owner);
  for (const auto& [name, value] : body.initializers) {
    scope[name] = add_initializer(place.graph, name, value);
  }
  require(inputs.size() <= body.inputs.size(), "the body takes ", body.inputs.size(),
          " inputs but ", inputs.size(), " were given");
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    scope[body.inputs[index].name] = inputs[index];
  }
  for (const NodeDef& node : body.nodes) {
    const Operands outputs = read_node(node, scope, place);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      scope[node.outputs[index]] = outputs[index];
    }
  }
  Operands outputs;
  for (const std::string& name : body.outputs) outputs.push_back(look_up(scope, name));
  return outputs;
}

Operands GraphReader::inline_function(const FunctionDef& function, Attributes arguments,
                                      Operands inputs, const Place& caller) {
  arguments.insert(function.defaults.begin(), function.defaults.end());
  inputs.resize(std::max(inputs.size(), function.body.inputs.size()));
  return read_body(
      {caller.graph, function.body, function.opset != 0 ? function.opset : caller.opset, &arguments,
       caller.owner, caller.depth + 1, caller.may_be_skipped},
      inputs, {});
}

}  // namespace netlift::onnx
