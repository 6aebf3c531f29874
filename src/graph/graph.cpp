#include "graph/graph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/budget.h"
#include "base/error_context.h"
#include "base/fail.h"
#include "graph/infer.h"

namespace netlift {

std::string to_string(const Origin& origin) {
  const Origin& layer = origin.layer();
  return text(layer.noun, " \"", layer.name, "\" (", layer.type, ")");
}

std::string to_string(const Node& node) {
  return node.origin ? to_string(*node.origin) : std::string(node.op.name());
}

// Naming every unknown size lets later nodes prove that `x` and `f(x)` have the same shape.
Value Graph::add_value(Fact fact, const std::string& name, std::int32_t producer) {
  for (int axis = 0; fact.shape.is_ranked() && axis < fact.shape.rank(); ++axis) {
    if (!fact.shape[axis].is_unknown()) continue;
    fact.shape = fact.shape.with(axis, Dim::symbol(text(name, "_", axis)));
  }
  values_.push_back({std::move(fact), producer});
  return {static_cast<std::int32_t>(values_.size() - 1)};
}

Value Graph::add_input(std::string name, DType dtype, const Shape& shape) {
  with_context(text("the input \"", name, "\""), [&] { check_shape(dtype, shape); });
  const Value value = add_value({dtype, shape}, name);
  inputs_.push_back({std::move(name), value});
  return value;
}

Value Graph::add_constant(const Constant& constant) { return add_value(Fact::of(constant), {}); }

const std::vector<Value>& Graph::add_node(Op op, std::vector<Value> inputs) {
  Budget::spend_node();
  std::vector<Value> outputs;
  for (Fact& fact : infer(op, Facts(facts_of(inputs)))) {
    outputs.push_back(add_value(std::move(fact), text("?", values_.size()),
                                static_cast<std::int32_t>(nodes_.size())));
  }
  nodes_.push_back({std::move(op), std::move(inputs), std::move(outputs), origin_});
  return nodes_.back().outputs;
}

void Graph::add_output(std::string name, Value value) {
  outputs_.push_back({std::move(name), value});
}

Value Graph::add_state(std::string name, const Constant& initial) {
  return add_state(std::move(name), initial, initial.shape());
}

Value Graph::add_state(std::string name, const Constant& initial, const Shape& shape) {
  const Value value = add_value({initial.dtype(), shape}, name);
  states_.push_back({std::move(name), initial, value, value});
  return value;
}

void Graph::update_state(Value current, Value next) {
  const auto state = std::ranges::find(states_, current, &State::current);
  require(state != states_.end(), ErrorKind::internal, "the value is not a state");
  require(dtype(next) == dtype(current) && may_equal(shape(next), shape(current)), "the state \"",
          state->name, "\" is ", dtype(current), " ", shape(current), " but would become ",
          dtype(next), " ", shape(next));
  state->next = next;
}

void Graph::drop_inputs(const std::function<bool(const Port&)>& is_dropped) {
  std::erase_if(inputs_, is_dropped);
}

void Graph::turn_states_into_ports() {
  for (const State& state : std::exchange(states_, {})) {
    inputs_.push_back({state.name, state.current});
    outputs_.push_back({state.name, state.next});
  }
}

Graph Graph::excerpt(std::span<const Node* const> nodes, std::span<const Value> inputs,
                     std::span<const Value> outputs) const {
  Graph result;
  std::map<Value, Value> copies;
  const auto copy_of = [&](Value value, std::int32_t producer = -1) {
    if (!value) return value;
    const auto [copy, is_new] =
        copies.try_emplace(value, Value{static_cast<std::int32_t>(result.values_.size())});
    if (is_new) result.values_.push_back({fact(value), producer});
    return copy->second;
  };
  const auto port_for = [&](Value value) {
    const Node* node = producer(value);
    return Port{node != nullptr ? to_string(*node) : "operand", copy_of(value)};
  };
  for (const Value input : inputs) result.inputs_.push_back(port_for(input));
  for (const Node* node : nodes) {
    Node copy = *node;
    for (Value& input : copy.inputs) input = copy_of(input);
    for (Value& output : copy.outputs)
      output = copy_of(output, static_cast<std::int32_t>(result.nodes_.size()));
    result.nodes_.push_back(std::move(copy));
  }
  for (const Value output : outputs) result.outputs_.push_back(port_for(output));
  return result;
}

const Node* Graph::producer(Value value) const {
  const std::int32_t index = values_.at(value.index).producer;
  return index < 0 ? nullptr : &nodes_[index];
}

Dim Graph::macs(const Node& node) const {
  const auto is_unranked = [&](Value value) { return value && !shape(value).is_ranked(); };
  if (std::ranges::any_of(node.inputs, is_unranked)) return Dim::unknown();
  return node.op.macs(Facts(facts_of(node.inputs)), shape(node.outputs[0]));
}

std::vector<const Fact*> Graph::facts_of(const std::vector<Value>& values) const {
  std::vector<const Fact*> facts;
  facts.reserve(values.size());
  for (const Value value : values) facts.push_back(value ? &fact(value) : nullptr);
  return facts;
}

std::vector<int> count_uses(const Graph& graph) {
  std::map<Value, Value> next_of;
  for (const State& state : graph.states()) next_of[state.current] = state.next;

  std::vector<int> uses(graph.value_count());
  std::vector<Value> reads;
  for (const Port& output : graph.outputs()) reads.push_back(output.value);
  while (!reads.empty()) {
    const Value value = reads.back();
    reads.pop_back();
    if (!value) continue;
    const Node* node = graph.producer(value);
    if (node != nullptr && !is_live(*node, uses)) {
      reads.insert(reads.end(), node->inputs.begin(), node->inputs.end());
    }
    if (uses[value.index]++ == 0 && next_of.contains(value)) reads.push_back(next_of[value]);
  }
  return uses;
}

bool is_live(const Node& node, const std::vector<int>& uses) {
  return std::ranges::any_of(node.outputs, [&](Value value) { return uses[value.index] > 0; });
}

}  // namespace netlift
