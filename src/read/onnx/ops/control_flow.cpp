#include "ops/control_flow.h"

#include <algorithm>

#include "ops/gather.h"
#include "ops/lists.h"
#include "read/onnx/ops/common.h"
#include "read/onnx/ops/loop.h"

namespace netlift::onnx {
namespace {

std::pair<Subgraph, Operands> read_branch(Call& node, const GraphDef& branch) {
  const auto graph = std::make_shared<Graph>();
  Scope scope;
  for (const auto& [name, outer] : node.captured) scope[name] = pass_in(*graph, outer);
  Operands outputs = node.read_subgraph(branch, *graph, {}, scope);
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    require(bool(outputs[index]), "a branch cannot give an empty optional");
    graph->add_output(branch.outputs[index], outputs[index].value());
  }
  return {graph, std::move(outputs)};
}

Operands read_if(Call& node) {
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
    const Fact& item = then_outputs[results.size()].item;
    const Shape shape = common_shape(item.shape, else_outputs[results.size()].item.shape);
    results.emplace_back(result, Fact{item.dtype, shape});
  }
  return results;
}

// The values that the node's body reads from outside come last among a loop's fixed values.
Operands with_captured(const Call& node, Operands fixed) {
  for (const auto& [name, outer] : node.captured) fixed.push_back(outer);
  return fixed;
}

// Reads the body for one round. Its outputs from `first` on are carried, and then collected.
Loop::Outcome read_round(Call& node, const Loop::Round& round, const Operands& inputs, int first) {
  Scope scope;
  auto inner = round.fixed.end() - std::ssize(node.captured);
  for (const auto& [name, outer] : node.captured) scope[name] = *inner++;
  const Operands outputs =
      node.read_subgraph(node.subgraph("body"), round.number.graph(), inputs, scope);
  const auto carried_end = first + std::ssize(round.carried);
  require(std::ssize(outputs) >= carried_end, "the body has too few outputs");
  return {{outputs.begin() + first, outputs.begin() + carried_end},
          {outputs.begin() + carried_end, outputs.end()},
          first > 0 ? outputs[0] : Operand()};
}

Operands inputs_between(Call& node, std::int64_t begin, std::int64_t end) {
  Operands inputs;
  for (auto index = static_cast<int>(begin); index < end; ++index) inputs.push_back(node[index]);
  return inputs;
}

// A body may declare the round's number and the condition as lists of one.
Wire as_declared(Wire scalar, const Declaration& input) {
  const auto* type = std::get_if<Fact>(&input.type);
  const bool is_list = type != nullptr && type->shape.is_ranked() && type->shape.rank() == 1;
  return is_list ? unsqueeze(scalar, {0}) : scalar;
}

Operands read_loop(Call& node) {
  const std::vector<Declaration>& declared = node.subgraph("body").inputs;
  require(declared.size() >= 2, "a loop's body takes the round's number and the condition");
  Loop loop{node.optional(0), node.optional(1), inputs_between(node, 2, node.input_count()),
            with_captured(node, {})};
  loop.body = [&](const Loop::Round& round) {
    const Wire holds = round.number.constant(Tensor::of<bool>({}, {true}));
    Operands inputs{as_declared(round.number, declared[0]), as_declared(holds, declared[1])};
    inputs.insert(inputs.end(), round.carried.begin(), round.carried.end());
    return read_round(node, round, inputs, 1);
  };
  Operands results = loop.add_to(node.graph());
  for (std::size_t index = loop.carried.size(); index < results.size(); ++index) {
    results[index] = stacked(results[index], 0);
  }
  return results;
}

// A list attribute with one entry for each of `count` tensors, or zeros.
Axes one_each(Call& node, std::string_view name, std::size_t count) {
  Axes values = node.has(name) ? node.integers(name) : Axes(count);
  require(values.size() == count, "expected ", count, " ", name, " but found ", values);
  return values;
}

// The size of them all along their axes. A run fails unless they agree.
Wire common_length(const std::vector<Wire>& lengths) {
  Wire length = lengths[0];
  for (const Wire other : std::span(lengths).subspan(1)) {
    require(may_equal(length.fact().dims()[0], other.fact().dims()[0]),
            "the inputs differ in length");
    // The longest makes a shorter one fail when it runs out.
    length = maximum(length, other);
  }
  return length;
}

// Which of a Scan's inputs are scanned, along which axes, and which of them backwards.
struct Scanning {
  std::int64_t count;
  Axes axes;
  Axes backwards;
};

// `operands` are the carried values, the scanned ones and those that the body reads from outside.
// Returns the last carried values, and then the sequences that the body gives.
Operands scan(Call& node, Graph& graph, const Operands& operands, const Scanning& scanning) {
  const auto first_scanned = operands.end() - std::ssize(node.captured) - scanning.count;
  Operands fixed(first_scanned, operands.end());
  std::vector<Wire> lengths;
  for (std::int64_t index = 0; index < scanning.count; ++index) {
    const std::int64_t axis = scanning.axes[index];
    if (scanning.backwards[index] != 0) fixed[index] = reverse(fixed[index], axis);
    lengths.push_back(length_of(fixed[index], axis));
  }
  Loop loop{common_length(lengths), {}, {operands.begin(), first_scanned}, fixed};
  loop.body = [&](const Loop::Round& round) {
    Operands inputs = round.carried;
    for (std::int64_t index = 0; index < scanning.count; ++index) {
      inputs.emplace_back(
          emit(ops::Gather{scanning.axes[index]}, {round.fixed[index], round.number}));
    }
    return read_round(node, round, inputs, 0);
  };
  return loop.add_to(graph);
}

// In opset 8 every input has a batch axis first, and each row of the batch is scanned apart. The
// first input may give each row's length, and zeros then complete that row's sequences.
Operands read_batched_scan(Call& node, std::int64_t count) {
  const Operands inputs = inputs_between(node, 1, node.input_count());
  const std::int64_t carried = std::ssize(inputs) - count;
  const Scanning scanning{count, Axes(count), one_each(node, "directions", count)};
  Loop batch{length_of(inputs.back(), 0), {}, {}, with_captured(node, inputs)};
  batch.fixed.push_back(node.optional(0));
  batch.body = [&](const Loop::Round& round) {
    const auto own_row = [&](Wire x) { return emit(ops::Gather{}, {x, round.number}); };
    const Wire lengths = round.fixed.back();
    Operands row(round.fixed.begin(), round.fixed.end() - 1);
    for (std::int64_t index = 0; index < std::ssize(inputs); ++index) {
      row[index] = own_row(row[index]);
      if (lengths && index >= carried) row[index] = slice(row[index], 0, 0, own_row(lengths));
    }
    Loop::Outcome outcome;
    for (const Operand& result : scan(node, round.number.graph(), row, scanning)) {
      outcome.collected.push_back(
          std::ssize(outcome.collected) < carried
              ? Wire(result)
              : with_length(stacked(result, 0), 0, size_of(round.fixed[carried], 1)));
    }
    return outcome;
  };
  Operands results = batch.add_to(node.graph());
  for (Operand& result : results) result = stacked(result, 0);
  return results;
}

Operands read_scan(Call& node) {
  const bool is_batched = node.opset() < 9;
  const std::int64_t count = node.integer("num_scan_inputs");
  require(count > 0 && count <= node.input_count() - (is_batched ? 1 : 0), "cannot scan ", count,
          " of ", node.input_count(), " inputs");
  if (is_batched) return read_batched_scan(node, count);
  Operands results =
      scan(node, node.graph(), with_captured(node, inputs_between(node, 0, node.input_count())),
           {count, one_each(node, "scan_input_axes", count),
            one_each(node, "scan_input_directions", count)});
  const std::span<Operand> collected = std::span(results).subspan(node.input_count() - count);
  const Axes output_axes = one_each(node, "scan_output_axes", collected.size());
  const Axes prepends = one_each(node, "scan_output_directions", collected.size());
  for (std::size_t index = 0; index < collected.size(); ++index) {
    const Wire whole = stacked(collected[index], output_axes[index]);
    collected[index] = prepends[index] != 0 ? reverse(whole, output_axes[index]) : whole;
  }
  return results;
}

Operands read_sequence_map(Call& node) {
  const Operands mapped = inputs_between(node, 0, node.input_count());
  std::vector<Wire> lengths{emit(ops::ListLength{}, {node[0]})};
  for (const Wire other : node.inputs(1)) {
    if (other.dtype() == DType::list) lengths.push_back(emit(ops::ListLength{}, {other}));
  }
  Loop loop{common_length(lengths), {}, {}, with_captured(node, mapped)};
  loop.body = [&](const Loop::Round& round) {
    Operands inputs(round.fixed.begin(), round.fixed.begin() + std::ssize(mapped));
    for (Operand& input : inputs) {
      if (input.dtype() != DType::list) continue;
      input = emit(ops::ListGet{input.item.dtype, input.item.shape}, {input, round.number});
    }
    return read_round(node, round, inputs, 0);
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
