#include "ops/control_flow.h"

#include "compose/gather.h"
#include "ops/lists.h"
#include "read/common/common_shape.h"
#include "read/onnx/ops/common.h"
#include "read/onnx/ops/loop.h"

namespace netlift::onnx {
namespace {

// Reads a branch into a graph of its own, whose inputs are the captured values.
std::pair<Subgraph, Operands> read_branch(NodeContext& node, const GraphDef& branch) {
  const auto graph = std::make_shared<Graph>();
  Scope scope;
  for (const auto& [name, outer] : node.captured) scope[name] = capture_in(*graph, outer);
  Operands outputs = node.read_subgraph(branch, *graph, {}, scope);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    require(bool(outputs[index]), "a branch cannot give an empty optional");
    graph->add_output(branch.outputs[index], outputs[index].value());
  }
  return {graph, std::move(outputs)};
}

Operands read_if(NodeContext& node) {
  const GraphDef& then_branch = node.subgraph("then_branch");
  const GraphDef& else_branch = node.subgraph("else_branch");
  if (const std::optional<double> holds = node[0].fact().scalar()) {
    return node.read_subgraph(*holds != 0 ? then_branch : else_branch, node.graph(), {},
                              node.captured);
  }
  const auto [then_graph, then_outputs] = read_branch(node, then_branch);
  const auto [else_graph, else_outputs] = read_branch(node, else_branch);
  std::vector<Wire> operands{node[0]};
  for (const auto& [name, outer] : node.captured) {
    if (outer) operands.push_back(outer);
  }
  Operands results;
  for (const Wire result : emit_all(ops::If{then_graph, else_graph}, operands)) {
    const Fact& item = then_outputs[results.size()].item_type;
    const Shape shape = common_shape(item.shape, else_outputs[results.size()].item_type.shape);
    results.emplace_back(result, Fact{item.dtype, shape});
  }
  return results;
}

// Appends the outer values that the node's body reads. They come last among a loop's invariants.
Operands with_captured(const NodeContext& node, Operands invariants) {
  for (const auto& [name, outer] : node.captured) invariants.push_back(outer);
  return invariants;
}

// Reads the node's body. Its outputs from index `first` on are the loop-carried values and then the
// scan outputs. If `first` is 1, output 0 is the condition.
Loop::BodyResult read_iteration(NodeContext& node, const Loop::Iteration& iteration,
                                const Operands& inputs, int first) {
  Scope scope;
  auto inner = iteration.invariants.end() - std::ssize(node.captured);
  for (const auto& [name, outer] : node.captured) scope[name] = *inner++;
  const Operands outputs =
      node.read_subgraph(node.subgraph("body"), iteration.number.graph(), inputs, scope);
  const auto carried_end = first + std::ssize(iteration.carried);
  require(std::ssize(outputs) >= carried_end, "the body has too few outputs");
  return {{outputs.begin() + first, outputs.begin() + carried_end},
          {outputs.begin() + carried_end, outputs.end()},
          first > 0 ? outputs[0] : Operand()};
}

Operands inputs_from(NodeContext& node, int first) {
  Operands inputs;
  for (int index = first; index < node.input_count(); ++index) inputs.push_back(node[index]);
  return inputs;
}

// A body may declare the iteration number and the condition with the shape [1] rather than as
// scalars.
Wire as_declared(Wire scalar, const ValueInfo& input) {
  const auto* type = std::get_if<Fact>(&input.type);
  const bool is_list = type != nullptr && type->shape.is_ranked() && type->shape.rank() == 1;
  return is_list ? unsqueeze(scalar, {0}) : scalar;
}

Operands read_loop(NodeContext& node) {
  const std::vector<ValueInfo>& declared = node.subgraph("body").inputs;
  require(declared.size() >= 2, "a loop's body takes the iteration number and the condition");
  Loop loop{node.optional(0), node.optional(1), inputs_from(node, 2), with_captured(node, {})};
  loop.body = [&](const Loop::Iteration& iteration) {
    const Wire holds = iteration.number.constant(Tensor::of<bool>({}, {true}));
    Operands inputs{as_declared(iteration.number, declared[0]), as_declared(holds, declared[1])};
    inputs.insert(inputs.end(), iteration.carried.begin(), iteration.carried.end());
    return read_iteration(node, iteration, inputs, 1);
  };
  Operands results = loop.add_to(node.graph());
  for (std::size_t index = loop.carried.size(); index < results.size(); ++index) {
    results[index] = stacked(results[index], 0);
  }
  return results;
}

// A list attribute with one entry for each of `count` tensors. The default is zeros.
Axes per_tensor_attribute(NodeContext& node, std::string_view name, std::size_t count) {
  Axes values = node.has(name) ? node.integers(name) : Axes(count);
  require(values.size() == count, "expected ", count, " ", name, " but found ", values);
  return values;
}

// The number of iterations over several inputs, whose lengths must agree.
Wire common_length(const std::vector<Wire>& lengths) {
  Wire length = lengths[0];
  for (const Wire other : std::span(lengths).subspan(1)) {
    require(may_equal(length.fact().dims()[0], other.fact().dims()[0]),
            "the inputs differ in length");
    // With the maximum, a run fails when it indexes past the end of a shorter input.
    length = maximum(length, other);
  }
  return length;
}

// How many of a Scan's inputs are scanned, along which axes, and which of them backwards.
struct ScanInputs {
  std::int64_t count;
  Axes axes;
  Axes backwards;
};

// `operands` are the loop-carried values, the scanned inputs and the captured values, in that
// order. Returns the final carried values and then the scan outputs, as sequences.
Operands scan(NodeContext& node, Graph& graph, const Operands& operands,
              const ScanInputs& scan_inputs) {
  const auto first_scanned = operands.end() - std::ssize(node.captured) - scan_inputs.count;
  Operands invariants(first_scanned, operands.end());
  std::vector<Wire> lengths;
  for (std::int64_t index = 0; index < scan_inputs.count; ++index) {
    const std::int64_t axis = scan_inputs.axes[index];
    if (scan_inputs.backwards[index] != 0) invariants[index] = reverse(invariants[index], axis);
    lengths.push_back(length_of(invariants[index], axis));
  }
  Loop loop{common_length(lengths), {}, {operands.begin(), first_scanned}, invariants};
  loop.body = [&](const Loop::Iteration& iteration) {
    Operands inputs = iteration.carried;
    for (std::int64_t index = 0; index < scan_inputs.count; ++index) {
      inputs.emplace_back(
          take(iteration.invariants[index], iteration.number, scan_inputs.axes[index]));
    }
    return read_iteration(node, iteration, inputs, 0);
  };
  return loop.add_to(graph);
}

// In opset 8 every input of Scan has a leading batch axis, and each row is scanned separately. The
// optional first input gives each row's length, and a shorter row's outputs are padded with zeros.
Operands read_batched_scan(NodeContext& node, std::int64_t count) {
  const Operands inputs = inputs_from(node, 1);
  const std::int64_t carried = std::ssize(inputs) - count;
  const ScanInputs scan_inputs{count, Axes(count), per_tensor_attribute(node, "directions", count)};
  Loop batch{length_of(inputs.back(), 0), {}, {}, with_captured(node, inputs)};
  batch.invariants.push_back(node.optional(0));
  batch.body = [&](const Loop::Iteration& iteration) {
    const Wire lengths = iteration.invariants.back();
    Operands row(iteration.invariants.begin(), iteration.invariants.end() - 1);
    for (std::int64_t index = 0; index < std::ssize(inputs); ++index) {
      row[index] = take(row[index], iteration.number);
      if (lengths && index >= carried)
        row[index] = slice(row[index], 0, 0, take(lengths, iteration.number));
    }
    Loop::BodyResult outcome;
    for (const Operand& result : scan(node, iteration.number.graph(), row, scan_inputs)) {
      outcome.scan_outputs.push_back(
          std::ssize(outcome.scan_outputs) < carried
              ? Wire(result)
              : with_length(stacked(result, 0), 0, size_of(iteration.invariants[carried], 1)));
    }
    return outcome;
  };
  Operands results = batch.add_to(node.graph());
  for (Operand& result : results) result = stacked(result, 0);
  return results;
}

Operands read_scan(NodeContext& node) {
  const bool is_batched = node.opset() < 9;
  const std::int64_t count = node.integer("num_scan_inputs");
  require(count > 0 && count <= node.input_count() - (is_batched ? 1 : 0), "cannot scan ", count,
          " of ", node.input_count(), " inputs");
  if (is_batched) return read_batched_scan(node, count);
  Operands results = scan(node, node.graph(), with_captured(node, inputs_from(node, 0)),
                          {count, per_tensor_attribute(node, "scan_input_axes", count),
                           per_tensor_attribute(node, "scan_input_directions", count)});
  const std::span<Operand> scan_outputs = std::span(results).subspan(node.input_count() - count);
  const Axes output_axes = per_tensor_attribute(node, "scan_output_axes", scan_outputs.size());
  const Axes prepends = per_tensor_attribute(node, "scan_output_directions", scan_outputs.size());
  for (std::size_t index = 0; index < scan_outputs.size(); ++index) {
    const Wire whole = stacked(scan_outputs[index], output_axes[index]);
    scan_outputs[index] = prepends[index] != 0 ? reverse(whole, output_axes[index]) : whole;
  }
  return results;
}

Operands read_sequence_map(NodeContext& node) {
  const Operands mapped = inputs_from(node, 0);
  std::vector<Wire> lengths{emit(ops::ListLength{}, {node[0]})};
  for (const Wire other : node.inputs(1)) {
    if (other.dtype() == DType::list) lengths.push_back(emit(ops::ListLength{}, {other}));
  }
  Loop loop{common_length(lengths), {}, {}, with_captured(node, mapped)};
  loop.body = [&](const Loop::Iteration& iteration) {
    Operands inputs(iteration.invariants.begin(),
                    iteration.invariants.begin() + std::ssize(mapped));
    for (Operand& input : inputs) {
      if (input.dtype() != DType::list) continue;
      input = emit(ops::ListGet{input.item_type.dtype, input.item_type.shape},
                   {input, iteration.number});
    }
    return read_iteration(node, iteration, inputs, 0);
  };
  return loop.add_to(node.graph());
}

}  // namespace

Family control_flow_ops() {
  return {
      {"If", read_if},
      {"Loop", read_loop},
      {"Scan", read_scan},
      {"SequenceMap", read_sequence_map},
  };
}

}  // namespace netlift::onnx
