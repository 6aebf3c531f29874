#include "passes/growing_states.h"

#include <algorithm>
#include <map>

#include "ops/concat.h"
#include "ops/control_flow.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "passes/match.h"
#include "passes/orders.h"
#include "passes/rules.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// For some of a graph's inputs or outputs, by position, the axis that is to come first.
using LeadingAxes = std::map<std::size_t, int>;

Axes order_starting_with(int axis, int rank) {
  Axes order = axis_range(0, rank);
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  return order;
}

Shape shape_starting_with(int axis, const Shape& shape) {
  return join(join({shape[axis]}, shape.part(0, axis)), shape.part(axis + 1, shape.rank()));
}

// The axis along which a branch of `op` appends to one of its operands to make one of its outputs.
std::optional<int> appended_axis_in(const ops::If& op, std::size_t operand, std::size_t output) {
  for (const Subgraph& branch : op.subgraphs()) {
    if (const std::optional<int> axis = appended_axis(*branch, branch->inputs()[operand].value,
                                                      branch->outputs()[output].value)) {
      return axis;
    }
  }
  return std::nullopt;
}

// Copies a graph whose chosen inputs arrive transposed, and whose chosen outputs must leave so. It
// carries the transposed layout through the Concat and If nodes that lie between the two.
class TransposedPorts {
 public:
  explicit TransposedPorts(Graph& target) : target_(target) {}

  std::vector<Value> splice(const Graph& source, std::vector<Value> inputs,
                            const LeadingAxes& of_inputs, const LeadingAxes& of_outputs) {
    for (const auto& [index, axis] : of_inputs) inputs[index] = restored(inputs[index], axis);
    std::vector<Value> outputs = netlift::splice(
        target_, source, inputs, [this](const RewriteSite& site) { return replace(site); });
    for (const auto& [index, axis] : of_outputs) outputs[index] = moved(outputs[index], axis);
    return outputs;
  }

 private:
  // `x` with that axis first. This undoes `restored` without adding a node.
  Value moved(Value value, int axis) {
    const Wire x(target_, value);
    const Axes order = order_starting_with(axis, x.rank());
    const auto earlier = passes::match<ops::Transpose>(x);
    return earlier ? transpose(earlier.inputs[0], passes::in_source(order, earlier->order)).value()
                   : transpose(x, order).value();
  }

  // The tensor in the model's own layout.
  Value restored(Value value, int axis) {
    const Value result = move_axis(Wire(target_, value), 0, axis).value();
    restored_axes_[result] = axis;
    return result;
  }

  std::vector<Value> replace(const RewriteSite& site) {
    if (const auto* op = site.op.as<ops::If>()) return replace_if(site, *op);
    if (site.inputs.empty() || !restored_axes_.contains(site.inputs[0])) return {};
    const int axis = restored_axes_.at(site.inputs[0]);
    if (const auto* op = site.op.as<ops::Concat>()) {
      const Shape& shape = target_.shape(site.outputs[0]);
      if (!shape.is_ranked() || resolve_axis(op->axis, shape.rank()) != axis) return {};
      std::vector<Value> parts = site.inputs;
      for (Value& part : parts) part = moved(part, axis);
      return {restored(target_.add(ops::Concat{0}, parts), axis)};
    }
    if (site.op.as<ops::ShapeOf>() == nullptr && site.op.as<ops::Transpose>() == nullptr) return {};
    return {passes::sink_transpose(site).value()};
  }

  std::vector<Value> replace_if(const RewriteSite& site, const ops::If& op) {
    std::vector<Value> inputs = site.inputs;
    const std::span<Value> operands = std::span(inputs).subspan(1);
    LeadingAxes of_operands;
    LeadingAxes of_outputs;
    for (std::size_t operand = 0; operand < operands.size(); ++operand) {
      const auto found = restored_axes_.find(operands[operand]);
      if (found == restored_axes_.end()) continue;
      const int axis = of_operands[operand] = found->second;
      operands[operand] = moved(operands[operand], axis);
      for (std::size_t output = 0; output < site.outputs.size(); ++output) {
        if (target_.shape(site.outputs[output]).is_ranked() &&
            appended_axis_in(op, operand, output) == axis) {
          of_outputs[output] = axis;
        }
      }
    }
    if (of_operands.empty()) return {};

    const auto branch = [&](const Graph& source) {
      Graph graph;
      std::vector<Value> own_inputs;
      for (const auto& [name, value] : source.inputs()) {
        const std::size_t index = own_inputs.size();
        own_inputs.push_back(graph.add_input(name, source.dtype(value),
                                             of_operands.contains(index)
                                                 ? target_.shape(operands[index]).without_symbols()
                                                 : source.shape(value)));
      }
      for (const Value output :
           TransposedPorts(graph).splice(source, own_inputs, of_operands, of_outputs)) {
        graph.add_output(source.outputs()[graph.outputs().size()].name, output);
      }
      return std::make_shared<const Graph>(prune(graph));
    };
    std::vector<Value> outputs =
        target_.add_node(ops::If{branch(*op.then_branch), branch(*op.else_branch)}, inputs);
    for (const auto& [index, axis] : of_outputs) outputs[index] = restored(outputs[index], axis);
    return outputs;
  }

  Graph& target_;
  std::map<Value, int> restored_axes_;
};

}  // namespace

std::optional<int> appended_axis(const Graph& graph, Value start, Value longer) {
  const Node* node = graph.producer(longer);
  if (node == nullptr || !graph.shape(longer).is_ranked()) return std::nullopt;
  if (const auto* concat = node->op.as<ops::Concat>()) {
    if (node->inputs[0] != start) return std::nullopt;
    return resolve_axis(concat->axis, graph.shape(longer).rank());
  }
  const auto* op = node->op.as<ops::If>();
  const std::span<const Value> operands = std::span(node->inputs).subspan(op != nullptr ? 1 : 0);
  const auto operand = std::ranges::find(operands, start);
  if (op == nullptr || operand == operands.end()) return std::nullopt;
  return appended_axis_in(*op, operand - operands.begin(),
                          std::ranges::find(node->outputs, longer) - node->outputs.begin());
}

Graph with_growing_axes_first(const Graph& graph) {
  Graph result;
  std::vector<Value> inputs;
  for (const auto& [name, value] : graph.inputs()) {
    inputs.push_back(result.add_input(name, graph.dtype(value), graph.shape(value)));
  }
  LeadingAxes of_inputs;
  LeadingAxes of_outputs;
  for (const State& state : graph.states()) {
    Shape shape = graph.shape(state.current);
    Constant initial = state.initial;
    const int axis = appended_axis(graph, state.current, state.next).value_or(0);
    if (axis > 0 && !shape[axis].is_number()) {
      of_inputs[inputs.size()] = axis;
      of_outputs[graph.outputs().size() + result.states().size()] = axis;
      shape = shape_starting_with(axis, shape);
      initial = Tensor(initial.dtype(), shape_starting_with(axis, initial.shape()).sizes());
    }
    inputs.push_back(result.add_state(state.name, initial, shape));
  }
  if (of_inputs.empty()) return graph;

  Graph with_ports = graph;
  with_ports.turn_states_into_ports();
  const std::vector<Value> outputs =
      TransposedPorts(result).splice(with_ports, inputs, of_inputs, of_outputs);
  auto next = outputs.begin();
  for (const Port& output : graph.outputs()) result.add_output(output.name, *next++);
  for (const State& state : result.states()) result.update_state(state.current, *next++);
  return prune(result);
}

}  // namespace netlift
