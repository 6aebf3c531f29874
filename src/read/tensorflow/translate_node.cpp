#include "read/tensorflow/translate_node.h"

#include <algorithm>
#include <utility>

#include "base/budget.h"
#include "compose/custom.h"
#include "read/tensorflow/ops/dilation.h"
#include "read/tensorflow/ops/random.h"

namespace netlift::tensorflow {
namespace {

// What the file says about an output, so that the nodes after it can be inspected and fed.
Fact guess(const NodeDef& node, int port) {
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

std::shared_ptr<const Blocker> inherited_blocker(const Call& call) {
  for (const Item& item : call.items()) {
    if (item.blocker) return item.blocker;
  }
  return nullptr;
}

// The ops that TensorFlow 1 gives a reference to write through. Any op may write through a handle.
bool may_write(const Call& call, const Variable& variable) {
  const std::string& op = call.node.op;
  return variable.is_handle || op.find("Apply") != op.npos || op.find("Assign") != op.npos ||
         op.starts_with("Scatter") || op == "CountUpTo";
}

Items refuse(Call& call, const std::shared_ptr<const Blocker>& blocker) {
  std::vector<Fact> facts;
  for (int port = 0; port <= call.last_wanted(); ++port) facts.push_back(guess(call.node, port));
  for (const Item& item : call.items()) {
    if (item.variable == nullptr || !may_write(call, *item.variable)) continue;
    const Constant& value = item.variable->initial->values;
    call.frame.write(*item.variable,
                     blocked(call.frame.graph, blocker, {{value.dtype(), value.shape()}})[0]);
  }
  return blocked(call.frame.graph, blocker, std::move(facts), call.items());
}

std::string why_unknown(const std::string& op) {
  const auto mentions = [&](std::string_view word) { return op.find(word) != op.npos; };
  if (mentions("Dequeue") || mentions("ParseExample") || mentions("Decode")) {
    return "it reads or decodes data; give its result with --input NAME=FILE";
  }
  if (mentions("PyFunc")) return "it calls Python; give its result with --input NAME=FILE";
  return "this op is not supported; cut it off with --input or --output";
}

bool runs_regions(const Call& call) {
  const std::string& op = call.node.op;
  return op.ends_with("PartitionedCall") || op.ends_with("If") || op.ends_with("While") ||
         op.ends_with("Case") || call.frame.translation.definitions.functions.contains(op);
}

// The outputs of these need not depend on all of their operands.
bool tracks_blockers(const Call& call) {
  const std::string& op = call.node.op;
  return runs_regions(call) || op == "IdentityN" || op.starts_with("IteratorGetNext") ||
         op == "PlaceholderWithDefault";
}

std::optional<Items> custom_outputs(const Call& call) {
  const std::optional<CustomLayer> code =
      find_custom_layer(call.frame.translation.options, call.caller.name, call.node.op,
                        [&] { return settings_of(call.node); });
  if (!code) return std::nullopt;
  std::vector<Wire> operands;
  for (int index = 0; index < call.size(); ++index) operands.push_back(call[index]);
  Items outputs;
  for (const Wire value : emit_custom(call.frame.graph, *code, operands, call.last_wanted() + 1)) {
    outputs.emplace_back(value).blocker = inherited_blocker(call);
  }
  return outputs;
}

}  // namespace

Items translate_node(Call& call) {
  // Functions that call each other can stand for any number of nodes.
  Budget::spend_node();
  const auto own_blocker = [&](std::string reason) {
    return std::make_shared<const Blocker>(Blocker{call.frame.graph.origin(), std::move(reason)});
  };
  const std::shared_ptr<const Blocker> inherited = inherited_blocker(call);
  try {
    require(!call.node.has_unordered_outputs,
            "this op is not supported, and the file does not give the order of its outputs");
    if (std::optional<Items> custom = custom_outputs(call)) return *std::move(custom);
    const Translator* translator = translator_for(call);
    if (translator == nullptr) return refuse(call, own_blocker(why_unknown(call.node.op)));
    Items outputs = (*translator)(call);
    call.require_all_read();
    for (Item& output : outputs) {
      if (!output.blocker && !tracks_blockers(call)) output.blocker = inherited;
    }
    follow_noise(call, outputs);
    follow_spread(call, outputs);
    outputs.resize(std::max<std::size_t>(outputs.size(), call.last_wanted() + 1));
    for (int port = 0; port < std::ssize(outputs); ++port) {
      if (outputs[port] || !call.wants(port)) continue;
      outputs[port] =
          blocked(call.frame.graph, own_blocker(text("output ", port, " is not supported")),
                  {guess(call.node, port)})[0];
    }
    return outputs;
  } catch (const Fatal&) {
    throw;
  } catch (const Error& error) {
    // After a blocked input the fault may lie in the guess about that input.
    return refuse(call, inherited ? inherited : own_blocker(error.what()));
  }
}

bool is_layer(const Call& call, const Items& outputs) {
  const std::string& op = call.node.op;
  if (outputs[0].variable != nullptr || op.ends_with("PartitionedCall")) return false;
  // An Identity of the graph itself is often there to give an output its name.
  if (op == "Identity")
    return call.caller.depth == 1 && !outputs[0].weight && !outputs[0].name.empty();
  return op != "Const" && op != "ReadVariableOp" && op != "IdentityN" && op != "NoOp" &&
         op != "Assert";
}

SourceLayer describe_layer(const Call& call, std::shared_ptr<const Origin> origin,
                           const Items& outputs) {
  SourceLayer layer{std::move(origin), settings_of(call.node)};
  for (const Item& input : call.items()) {
    const auto weight = input.variable != nullptr ? input.variable->initial : input.weight;
    if (weight) {
      if (!runs_regions(call)) layer.weights.push_back(*weight);
    } else if (!input.name.empty()) {
      layer.inputs.push_back(input.name);
    }
  }
  for (int port = 0; port < std::ssize(outputs); ++port) {
    const Item& output = outputs[port];
    if (runs_regions(call) && !call.wants(port)) continue;
    if (!call.frame.is_top() || !output.wire || output.wire.dtype() == DType::list) continue;
    layer.outputs.push_back({output.name, output.wire.value()});
  }
  return layer;
}

}  // namespace netlift::tensorflow
