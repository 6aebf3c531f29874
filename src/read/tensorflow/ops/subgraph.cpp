#include "read/tensorflow/ops/subgraph.h"

#include <algorithm>
#include <utility>

#include "ops/control_flow.h"
#include "read/common/common_shape.h"
#include "read/tensorflow/ops/common.h"

namespace netlift::tensorflow {
namespace {

bool is_input(const SubgraphOperand& slot) {
  return slot.outer.wire && (slot.is_carried || !slot.outer.wire.fact().constant);
}

// The indices of the operands that become inputs of the subgraph, in the order of those inputs.
std::vector<std::size_t> input_slots(const std::vector<SubgraphOperand>& slots) {
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    if (is_input(slots[at])) order.push_back(at);
  }
  std::stable_partition(order.begin(), order.end(),
                        [&](std::size_t at) { return slots[at].is_carried; });
  return order;
}

bool is_same(const EdgeValue& a, const EdgeValue& b) {
  return a.variable == b.variable && a.wire.value() == b.wire.value();
}

EdgeValues followed_by(EdgeValues values, const EdgeValues& more) {
  values.insert(values.end(), more.begin(), more.end());
  return values;
}

// The last of `values` are the state variables. Stores those in the scope, and returns the rest.
EdgeValues take_states(GraphScope& scope, EdgeValues values) {
  const std::size_t count = values.size() - scope.states.size();
  auto next = values.begin() + static_cast<std::ptrdiff_t>(count);
  for (auto& [variable, value] : scope.states) value = *next++;
  values.resize(count);
  return values;
}

// Relaxes what the loop assumes about an operand so that it also holds for `next`, the operand's
// value after one iteration. Returns true if anything changed.
bool relax_assumptions(SubgraphOperand& slot, const EdgeValue& parameter, const EdgeValue& next) {
  if (!next || is_same(parameter, next)) return false;
  require(parameter.wire && next.wire, "a loop cannot change which variable a handle stands for");
  const auto assumptions = [&] {
    const ListItems& list = slot.outer.list;
    return text(slot.is_carried, slot.shape, list.declared, list.written.has_value(),
                list.written.value_or(Shape{}));
  };
  const std::string before = assumptions();
  slot.is_carried = true;
  slot.outer.weight = nullptr;
  if (!next.blocker) slot.shape = common_shape(slot.shape, next.wire.shape());
  slot.outer.list = common_items(slot.outer.list, next.list);
  return assumptions() != before;
}

// Finds which operands a loop changes, and their shapes. It first assumes that nothing changes, and
// translates the body again until the assumptions hold.
InnerGraph translate_body_until_stable(const GraphScope& scope, std::vector<SubgraphOperand>& slots,
                                       const SubgraphBuilder& body) {
  std::vector<SourceLayer>& layers = scope.translation.builder.network().layers;
  for (const std::size_t listed = layers.size();; layers.resize(listed)) {
    InnerGraph inner = translate_inner(scope, slots, false, body);
    inner.results.resize(slots.size() - inner.states.size());
    inner.results = followed_by(inner.results, inner.states);
    bool has_changed = false;
    for (std::size_t at = 0; at < slots.size(); ++at) {
      has_changed =
          relax_assumptions(slots[at], inner.parameters[at], inner.results[at]) || has_changed;
    }
    if (has_changed) continue;
    if (std::ranges::any_of(slots, &SubgraphOperand::is_carried)) return inner;
    // A loop that changes nothing may never end, so it cannot be dropped. It carries its results so
    // that a While is added.
    for (std::size_t at = 0; at < slots.size(); ++at) {
      slots[at].is_carried = bool(inner.results[at].wire);
    }
    if (std::ranges::none_of(slots, &SubgraphOperand::is_carried)) return inner;
  }
}

// `tf.debugging` wraps an Assert in a branch on the same condition that it asserts. An assertion of
// one of a branch's operands is moved out of the branch, so that no If is needed for it.
void hoist_assertions(GraphScope& scope, const std::vector<SubgraphOperand>& slots,
                      InnerGraph& branch, Wire is_skipped) {
  std::erase_if(branch.assertions, [&](const Assertion& assertion) {
    const auto found = std::ranges::find(branch.parameters, assertion.holds.value(),
                                         [](const EdgeValue& value) { return value.wire.value(); });
    if (found == branch.parameters.end()) return false;
    const Wire holds = slots[found - branch.parameters.begin()].outer.wire;
    const bool is_own_guard = holds.value() == is_skipped.value();
    scope.add_assertion(is_own_guard ? holds : (is_skipped | holds), assertion.otherwise);
    return true;
  });
}

// A While whose body has assertions. netlift computes only what a result depends on, so the loop
// carries an extra value that depends on every iteration's checks.
EdgeValues emit_asserting_while(GraphScope& scope, const EdgeValues& operands,
                                const SubgraphBuilder& condition, const SubgraphBuilder& body) {
  const auto rest = [](const EdgeValues& values) {
    return EdgeValues(values.begin() + 1, values.end());
  };
  const EdgeValues results = emit_while(
      scope, followed_by({add_checks(scope.graph, {})}, operands),
      [&](GraphScope& inner, const EdgeValues& now) { return condition(inner, rest(now)); },
      [&](GraphScope& inner, const EdgeValues& now) {
        const EdgeValues next = body(inner, rest(now));
        if (inner.assertions.empty()) return followed_by({now[0]}, next);
        const Wire passed = add_checks(inner.graph, std::exchange(inner.assertions, {}));
        return followed_by({now[0].wire & passed}, next);
      });
  scope.add_assertion(results[0].wire, {});
  return rest(results);
}

}  // namespace

std::vector<SubgraphOperand> subgraph_operands_for(const GraphScope& scope,
                                                   const EdgeValues& operands) {
  EdgeValues values = operands;
  for (const auto& [variable, state] : scope.states) values.push_back(state);
  std::vector<SubgraphOperand> slots;
  for (EdgeValue& value : values) {
    value.noise = nullptr;
    value.space_to_batch = nullptr;
    slots.push_back({value, value.wire ? value.wire.shape().without_symbols() : Shape{}});
  }
  return slots;
}

InnerGraph translate_inner(const GraphScope& outer, const std::vector<SubgraphOperand>& slots,
                           bool is_conditional, const SubgraphBuilder& builder) {
  InnerGraph inner{std::make_shared<Graph>()};
  Graph& graph = *inner.graph;
  graph.set_origin(outer.graph.origin());
  for (const SubgraphOperand& slot : slots) {
    Wire& wire = inner.parameters.emplace_back(slot.outer).wire;
    if (wire && !is_input(slot)) wire = {graph, graph.add_constant(wire.fact().constant)};
  }
  for (const std::size_t at : input_slots(slots)) {
    // Free sizes are named after their input, so two inputs cannot share a name.
    const EdgeValue& value = slots[at].outer;
    inner.parameters[at].wire = {
        graph, graph.add_input(text(value.name, "#", at), value.wire.dtype(), slots[at].shape)};
  }
  GraphScope scope{outer.translation, graph, outer.states, outer.is_conditional || is_conditional};
  inner.results = builder(scope, take_states(scope, inner.parameters));
  for (EdgeValue& result : inner.results) {
    require(!result.is_dead, "a result lies in a branch that is not taken");
    if (result.variable != nullptr && !result.variable->is_handle) result = scope.read(result);
  }
  for (const auto& [variable, value] : scope.states) inner.states.push_back(value);
  inner.assertions = std::move(scope.assertions);
  return inner;
}

void add_result(const InnerGraph& inner, const EdgeValue& result, DType dtype) {
  Wire wire = result.wire;
  if (result.blocker && wire.dtype() != dtype) {
    wire = add_unsupported(*inner.graph, result.blocker, {{dtype, Shape::unranked()}}, {result})[0]
               .wire;
  }
  inner.graph->add_output(result.name, wire.value());
}

std::vector<Wire> shared_operands(const std::vector<SubgraphOperand>& slots, const InnerGraph& a,
                                  const InnerGraph& b) {
  const std::vector<int> uses_a = count_uses(*a.graph);
  const std::vector<int> uses_b = count_uses(*b.graph);
  std::vector<Wire> operands;
  std::set<Value> unused;
  for (const std::size_t at : input_slots(slots)) {
    // The two graphs were started in the same way, so their inputs have the same indices.
    const Value input = a.parameters[at].wire.value();
    if (slots[at].is_carried || uses_a[input.index] + uses_b[input.index] > 0) {
      operands.push_back(slots[at].outer.wire);
    } else {
      unused.insert(input);
    }
  }
  for (const InnerGraph* inner : {&a, &b}) {
    inner->graph->drop_inputs([&](const Port& input) { return unused.contains(input.value); });
  }
  return operands;
}

EdgeValues emit_if(GraphScope& scope, Wire condition, const EdgeValues& operands,
                   const SubgraphBuilder& then, const SubgraphBuilder& otherwise) {
  if (const std::optional<double> known = condition.fact().scalar()) {
    return (*known != 0 ? then : otherwise)(scope, operands);
  }
  const std::vector<SubgraphOperand> slots = subgraph_operands_for(scope, operands);
  InnerGraph a = translate_inner(scope, slots, true, then);
  InnerGraph b = translate_inner(scope, slots, true, otherwise);
  condition = to_bool(condition);
  hoist_assertions(scope, slots, a, ~condition);
  hoist_assertions(scope, slots, b, condition);
  require(a.results.size() == b.results.size(), "its branches give different numbers of results");
  const EdgeValues ends_a = followed_by(a.results, a.states);
  const EdgeValues ends_b = followed_by(b.results, b.states);
  EdgeValues results(ends_a.size());
  std::vector<std::size_t> computed;
  for (std::size_t at = 0; at < results.size(); ++at) {
    const EdgeValue& x = ends_a[at];
    const EdgeValue& y = ends_b[at];
    const std::size_t slot = slots.size() - (results.size() - at);
    if (at >= a.results.size() && is_same(x, a.parameters[slot]) &&
        is_same(y, b.parameters[slot])) {
      results[at] = slots[slot].outer;
    } else if (!x.wire || !y.wire) {
      require(is_same(x, y), "its branches give different variables");
      results[at] = x;
    } else {
      const DType dtype = (x.blocker ? y : x).wire.dtype();
      add_result(a, x, dtype);
      add_result(b, y, dtype);
      results[at].blocker = x.blocker ? x.blocker : y.blocker;
      results[at].list = common_items(x.list, y.list);
      computed.push_back(at);
    }
  }
  const bool asserts = !a.assertions.empty() || !b.assertions.empty();
  if (!computed.empty() || asserts) {
    if (asserts) {
      // An extra output forces the branch that is taken to run its checks.
      a.graph->add_output("passed", add_checks(*a.graph, a.assertions).value());
      b.graph->add_output("passed", add_checks(*b.graph, b.assertions).value());
    }
    std::vector<Wire> inputs = shared_operands(slots, a, b);
    inputs.insert(inputs.begin(), condition);
    const std::vector<Wire> outputs = emit_all(ops::If{a.graph, b.graph}, inputs);
    for (std::size_t at = 0; at < computed.size(); ++at) results[computed[at]].wire = outputs[at];
    if (asserts) scope.add_assertion(outputs.back(), {});
  }
  return take_states(scope, std::move(results));
}

EdgeValues emit_while(GraphScope& scope, const EdgeValues& operands,
                      const SubgraphBuilder& condition, const SubgraphBuilder& body) {
  std::vector<SubgraphOperand> slots = subgraph_operands_for(scope, operands);
  std::vector<SourceLayer>& layers = scope.translation.builder.network().layers;
  const std::size_t listed = layers.size();
  const InnerGraph loop_body = translate_body_until_stable(scope, slots, body);
  if (!loop_body.assertions.empty()) {
    layers.resize(listed);
    return emit_asserting_while(scope, operands, condition, body);
  }
  const InnerGraph test = translate_inner(scope, slots, false, condition);
  require(test.results.size() == 1 && test.results[0].wire, "its condition must give one tensor");
  for (std::size_t at = 0; at < test.states.size(); ++at) {
    require(is_same(test.states[at], test.parameters[operands.size() + at]),
            "a loop's condition cannot write a variable");
  }
  EdgeValue continues = test.results[0];
  continues.wire = to_bool(continues.wire);
  if (!test.assertions.empty()) {
    continues.wire = continues.wire & add_checks(*test.graph, test.assertions);
  }
  add_result(test, continues, DType::boolean);

  EdgeValues results;
  std::vector<std::size_t> carried;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    EdgeValue& result = results.emplace_back(slots[at].outer);
    if (!slots[at].is_carried) continue;
    add_result(loop_body, loop_body.results[at], result.wire.dtype());
    if (!result.blocker) result.blocker = loop_body.results[at].blocker;
    carried.push_back(at);
  }
  if (!carried.empty()) {
    const std::vector<Wire> outputs =
        emit_all(ops::While{test.graph, loop_body.graph}, shared_operands(slots, test, loop_body));
    for (std::size_t at = 0; at < outputs.size(); ++at) results[carried[at]].wire = outputs[at];
  }
  return take_states(scope, std::move(results));
}

}  // namespace netlift::tensorflow
