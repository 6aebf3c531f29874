#include "read/tensorflow/translate_node.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "base/option.h"
#include "compose/custom.h"
#include "read/common/fatal_error.h"
#include "read/tensorflow/ops/dilation.h"
#include "read/tensorflow/ops/random.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// An unsupported node's output type, as far as its attributes tell. With it the later nodes can
// still be inspected, and the user can feed the tensor.
Fact guess_output_type(const NodeDef& node, int port) {
  Fact fact{DType::float32, Shape::unranked()};
  for (const std::string_view name : {"T", "dtype", "Tout", "out_type", "output_types"}) {
    const Attribute* types = node.attribute(name);
    if (types == nullptr || types->kind != Attribute::Kind::type) continue;
    const std::size_t at = types->is_list ? port : 0;
    if (at < types->integers.size())
      fact.dtype = dtype_for(types->integers[at]).value_or(fact.dtype);
  }
  if (node.op == "DecodeWav" && port == 1) fact.dtype = DType::int32;
  for (const std::string_view name : {"_output_shapes", "output_shapes"}) {
    const Attribute* shapes = node.attribute(name);
    if (shapes == nullptr || port >= std::ssize(shapes->shapes)) continue;
    const Shape& shape = shapes->shapes[port];
    if (shape.is_ranked() && std::cmp_less_equal(shape.rank(), Tensor::max_rank))
      fact.shape = shape;
  }
  return fact;
}

std::shared_ptr<const Blocker> inherited_blocker(const NodeContext& node) {
  for (const EdgeValue& operand : node.peek_operands()) {
    if (operand.blocker) return operand.blocker;
  }
  return nullptr;
}

// Whether an unsupported node might change a variable. Any op may write through a resource handle,
// but only these write through a TensorFlow 1 reference.
bool may_write(const NodeContext& node, const Variable& variable) {
  const std::string& op = node.def.op;
  return variable.is_handle || op.find("Apply") != op.npos || op.find("Assign") != op.npos ||
         op.starts_with("Scatter") || op == "CountUpTo";
}

// Blocks the node's outputs, and the value of every variable that it might write.
EdgeValues add_unsupported_node(NodeContext& node, const std::shared_ptr<const Blocker>& blocker) {
  std::vector<Fact> facts;
  for (int port = 0; port <= node.last_wanted(); ++port)
    facts.push_back(guess_output_type(node.def, port));
  for (const EdgeValue& operand : node.peek_operands()) {
    if (operand.variable == nullptr || !may_write(node, *operand.variable)) continue;
    const Constant& value = operand.variable->initial->values;
    node.scope.write(*operand.variable, add_unsupported(node.scope.graph, blocker,
                                                        {{value.dtype(), value.shape()}})[0]);
  }
  return add_unsupported(node.scope.graph, blocker, std::move(facts), node.peek_operands());
}

std::string unknown_op_reason(const NodeContext& node) {
  const std::string& op = node.def.op;
  const auto mentions = [&](std::string_view word) { return op.find(word) != op.npos; };
  const std::string feeding =
      option("inputs", node.last_wanted() == 0 ? node.location.name : "NAME", "FILE");
  if (mentions("Dequeue") || mentions("ParseExample") || mentions("Decode")) {
    return "it reads or decodes data; give its result with " + feeding;
  }
  if (mentions("PyFunc")) return "it calls Python; give its result with " + feeding;
  return text("this op is not supported; cut it off with ", feeding, " or ", option("outputs"));
}

bool calls_functions(const NodeContext& node) {
  const std::string& op = node.def.op;
  return op.ends_with("PartitionedCall") || op.ends_with("If") || op.ends_with("While") ||
         op.ends_with("Case") || node.scope.translation.definitions.functions.contains(op);
}

// An output normally inherits a blocker from any operand. These ops decide for each output, because
// it need not depend on every operand.
bool sets_own_blockers(const NodeContext& node) {
  const std::string& op = node.def.op;
  return calls_functions(node) || op == "IdentityN" || op.starts_with("IteratorGetNext") ||
         op == "PlaceholderWithDefault";
}

std::optional<EdgeValues> custom_outputs(const NodeContext& node) {
  const std::optional<CustomLayer> code =
      find_custom_layer(node.scope.translation.options, node.location.name, node.def.op,
                        [&] { return attributes_json(node.def); });
  if (!code) return std::nullopt;
  std::vector<Wire> operands;
  for (int index = 0; index < node.size(); ++index) operands.push_back(node[index]);
  EdgeValues outputs;
  for (const Wire value : emit_custom(node.scope.graph, *code, operands, node.last_wanted() + 1)) {
    outputs.emplace_back(value).blocker = inherited_blocker(node);
  }
  return outputs;
}

}  // namespace

EdgeValues translate_node(NodeContext& node) {
  // Nodes are counted as they are inlined, since a few functions that call each other can expand to
  // any number.
  Budget::spend_node();
  const auto own_blocker = [&](std::string reason, ErrorKind kind = ErrorKind::unsupported) {
    return std::make_shared<const Blocker>(
        Blocker{node.scope.graph.origin(), std::move(reason), kind});
  };
  const std::shared_ptr<const Blocker> inherited = inherited_blocker(node);
  try {
    const ErrorScope default_kind(ErrorKind::unsupported);
    require(!node.def.has_unordered_outputs,
            "this op is not supported, and the file does not give the order of its outputs");
    if (std::optional<EdgeValues> custom = custom_outputs(node)) return *std::move(custom);
    const OpBuilder* build = find_builder(node);
    if (build == nullptr) return add_unsupported_node(node, own_blocker(unknown_op_reason(node)));
    EdgeValues outputs = (*build)(node);
    node.require_all_read();
    for (EdgeValue& output : outputs) {
      if (!output.blocker && !sets_own_blockers(node)) output.blocker = inherited;
    }
    simplify_dropout(node, outputs);
    fuse_dilated_convolution(node, outputs);
    outputs.resize(std::max<std::size_t>(outputs.size(), node.last_wanted() + 1));
    for (int port = 0; port < std::ssize(outputs); ++port) {
      if (outputs[port] || !node.wants(port)) continue;
      outputs[port] =
          add_unsupported(node.scope.graph, own_blocker(text("output ", port, " is not supported")),
                          {guess_output_type(node.def, port)})[0];
    }
    return outputs;
  } catch (const FatalModelError&) {
    throw;
  } catch (const Error& error) {
    // If an operand is blocked, its guessed type may have caused the error, so its blocker is
    // reported instead.
    return add_unsupported_node(node,
                                inherited ? inherited : own_blocker(error.what(), error.kind()));
  }
}

bool is_layer(const NodeContext& node, const EdgeValues& outputs) {
  const std::string& op = node.def.op;
  if (outputs[0].variable != nullptr || op.ends_with("PartitionedCall")) return false;
  // An Identity in the main graph is often there to name an output, so it is listed.
  if (op == "Identity")
    return node.location.depth == 1 && !outputs[0].weight && !outputs[0].name.empty();
  return op != "Const" && op != "ReadVariableOp" && op != "IdentityN" && op != "NoOp" &&
         op != "Assert";
}

SourceLayer describe_layer(const NodeContext& node, std::shared_ptr<const Origin> origin,
                           const EdgeValues& outputs) {
  SourceLayer layer{std::move(origin), attributes_json(node.def)};
  for (const EdgeValue& input : node.peek_operands()) {
    const auto weight = input.variable != nullptr ? input.variable->initial : input.weight;
    if (weight) {
      if (!calls_functions(node)) layer.weights.push_back(*weight);
    } else if (!input.name.empty()) {
      layer.inputs.push_back(input.name);
    }
  }
  for (int port = 0; port < std::ssize(outputs); ++port) {
    const EdgeValue& output = outputs[port];
    if (calls_functions(node) && !node.wants(port)) continue;
    if (!node.scope.is_main_graph() || !output.wire || output.wire.dtype() == DType::list) continue;
    layer.outputs.push_back({output.name, output.wire.value()});
  }
  return layer;
}

}  // namespace netlift::tensorflow
