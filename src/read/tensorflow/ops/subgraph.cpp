#include "read/tensorflow/ops/subgraph.h"

#include <algorithm>
#include <utility>

#include "ops/control_flow.h"
#include "read/tensorflow/ops/common.h"

namespace netlift::tensorflow {
namespace {

bool is_input(const Slot& slot) {
  return slot.outer.wire && (slot.is_carried || !slot.outer.wire.fact().constant);
}

// The slots that are inputs of a subgraph, in its order.
std::vector<std::size_t> input_slots(const std::vector<Slot>& slots) {
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    if (is_input(slots[at])) order.push_back(at);
  }
  std::stable_partition(order.begin(), order.end(),
                        [&](std::size_t at) { return slots[at].is_carried; });
  return order;
}

bool is_same(const Item& a, const Item& b) {
  return a.variable == b.variable && a.wire.value() == b.wire.value();
}

Items followed_by(Items items, const Items& more) {
  items.insert(items.end(), more.begin(), more.end());
  return items;
}

// Moves the last items back into the frame's states.
Items leave(Frame& frame, Items items) {
  const std::size_t count = items.size() - frame.states.size();
  auto next = items.begin() + static_cast<std::ptrdiff_t>(count);
  for (auto& [variable, value] : frame.states) value = *next++;
  items.resize(count);
  return items;
}

// Widens what the loop may assume of a slot to hold `next` too. Returns true if that changed it.
bool widen(Slot& slot, const Item& parameter, const Item& next) {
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
  if (!next.blocker) slot.shape = loosened(slot.shape, next.wire.shape());
  slot.outer.list = loosened(slot.outer.list, next.list);
  return assumptions() != before;
}

// Starts from a loop that changes nothing, and translates its body again until the assumptions
// hold.
Inner settle(const Frame& frame, std::vector<Slot>& slots, const Part& body) {
  std::vector<SourceLayer>& layers = frame.translation.builder.network().layers;
  for (const std::size_t listed = layers.size();; layers.resize(listed)) {
    Inner inner = translate_inner(frame, slots, false, body);
    inner.results.resize(slots.size() - inner.states.size());
    inner.results = followed_by(inner.results, inner.states);
    bool has_changed = false;
    for (std::size_t at = 0; at < slots.size(); ++at) {
      has_changed = widen(slots[at], inner.parameters[at], inner.results[at]) || has_changed;
    }
    if (has_changed) continue;
    if (std::ranges::any_of(slots, &Slot::is_carried)) return inner;
    // A loop that changes nothing may still be endless.
    for (std::size_t at = 0; at < slots.size(); ++at) {
      slots[at].is_carried = bool(inner.results[at].wire);
    }
    if (std::ranges::none_of(slots, &Slot::is_carried)) return inner;
  }
}

// `tf.debugging` guards an Assert with a branch on the very condition that it passes in. Such an
// assertion is moved out, so that no If remains for it.
void lift_assertions(Frame& frame, const std::vector<Slot>& slots, Inner& branch, Wire is_skipped) {
  std::erase_if(branch.assertions, [&](const Assertion& assertion) {
    const auto found = std::ranges::find(branch.parameters, assertion.holds.value(),
                                         [](const Item& item) { return item.wire.value(); });
    if (found == branch.parameters.end()) return false;
    const Wire holds = slots[found - branch.parameters.begin()].outer.wire;
    const bool is_own_guard = holds.value() == is_skipped.value();
    frame.add_assertion(is_own_guard ? holds : either(is_skipped, holds), assertion.otherwise);
    return true;
  });
}

// Only what a result depends on is computed, so the loop carries one more value, which depends on
// the checks of every round.
Items emit_asserting_while(Frame& frame, const Items& operands, const Part& condition,
                           const Part& body) {
  const auto rest = [](const Items& items) { return Items(items.begin() + 1, items.end()); };
  const Items results = emit_while(
      frame, followed_by({checked(frame.graph, {})}, operands),
      [&](Frame& inner, const Items& now) { return condition(inner, rest(now)); },
      [&](Frame& inner, const Items& now) {
        const Items next = body(inner, rest(now));
        if (inner.assertions.empty()) return followed_by({now[0]}, next);
        const Wire passed = checked(inner.graph, std::exchange(inner.assertions, {}));
        return followed_by({both(now[0].wire, passed)}, next);
      });
  frame.add_assertion(results[0].wire, {});
  return rest(results);
}

}  // namespace

std::vector<Slot> slots_for(const Frame& frame, const Items& operands) {
  Items items = operands;
  for (const auto& [variable, value] : frame.states) items.push_back(value);
  std::vector<Slot> slots;
  for (Item& item : items) {
    item.noise = nullptr;
    item.spread = nullptr;
    slots.push_back({item, item.wire ? item.wire.shape().without_symbols() : Shape{}});
  }
  return slots;
}

Inner translate_inner(const Frame& outer, const std::vector<Slot>& slots, bool is_conditional,
                      const Part& part) {
  Inner inner{std::make_shared<Graph>()};
  Graph& graph = *inner.graph;
  graph.set_origin(outer.graph.origin());
  for (const Slot& slot : slots) {
    Wire& wire = inner.parameters.emplace_back(slot.outer).wire;
    if (wire && !is_input(slot)) wire = {graph, graph.add_constant(wire.fact().constant)};
  }
  for (const std::size_t at : input_slots(slots)) {
    // Free sizes are named after their input, so two inputs cannot share a name.
    const Item& item = slots[at].outer;
    inner.parameters[at].wire = {
        graph, graph.add_input(text(item.name, "#", at), item.wire.dtype(), slots[at].shape)};
  }
  Frame frame{outer.translation, graph, outer.states, outer.is_conditional || is_conditional};
  inner.results = part(frame, leave(frame, inner.parameters));
  for (Item& result : inner.results) {
    require(!result.is_dead, "a result lies in a branch that is not taken");
    if (result.variable != nullptr && !result.variable->is_handle) result = frame.read(result);
  }
  for (const auto& [variable, value] : frame.states) inner.states.push_back(value);
  inner.assertions = std::move(frame.assertions);
  return inner;
}

void add_result(const Inner& inner, const Item& result, DType dtype) {
  Wire wire = result.wire;
  if (result.blocker && wire.dtype() != dtype) {
    wire = blocked(*inner.graph, result.blocker, {{dtype, Shape::unranked()}}, {result})[0].wire;
  }
  inner.graph->add_output(result.name, wire.value());
}

std::vector<Wire> shared_operands(const std::vector<Slot>& slots, const Inner& a, const Inner& b) {
  const std::vector<int> uses_a = count_uses(*a.graph);
  const std::vector<int> uses_b = count_uses(*b.graph);
  std::vector<Wire> operands;
  std::set<Value> unused;
  for (const std::size_t at : input_slots(slots)) {
    // Both graphs began in the same way, so they number their inputs alike.
    const Value input = a.parameters[at].wire.value();
    if (slots[at].is_carried || uses_a[input.index] + uses_b[input.index] > 0) {
      operands.push_back(slots[at].outer.wire);
    } else {
      unused.insert(input);
    }
  }
  for (const Inner* inner : {&a, &b}) {
    inner->graph->drop_inputs([&](const Port& input) { return unused.contains(input.value); });
  }
  return operands;
}

Items emit_if(Frame& frame, Wire condition, const Items& operands, const Part& then,
              const Part& otherwise) {
  if (const std::optional<double> known = condition.fact().scalar()) {
    return (*known != 0 ? then : otherwise)(frame, operands);
  }
  const std::vector<Slot> slots = slots_for(frame, operands);
  Inner a = translate_inner(frame, slots, true, then);
  Inner b = translate_inner(frame, slots, true, otherwise);
  condition = cast(condition, DType::boolean);
  lift_assertions(frame, slots, a, unary(UnaryFunction::invert, condition));
  lift_assertions(frame, slots, b, condition);
  require(a.results.size() == b.results.size(), "its branches give different numbers of results");
  const Items ends_a = followed_by(a.results, a.states);
  const Items ends_b = followed_by(b.results, b.states);
  Items results(ends_a.size());
  std::vector<std::size_t> computed;
  for (std::size_t at = 0; at < results.size(); ++at) {
    const Item& x = ends_a[at];
    const Item& y = ends_b[at];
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
      results[at].list = loosened(x.list, y.list);
      computed.push_back(at);
    }
  }
  const bool asserts = !a.assertions.empty() || !b.assertions.empty();
  if (!computed.empty() || asserts) {
    if (asserts) {
      // A further result makes the branch that is taken run its checks.
      a.graph->add_output("passed", checked(*a.graph, a.assertions).value());
      b.graph->add_output("passed", checked(*b.graph, b.assertions).value());
    }
    std::vector<Wire> inputs = shared_operands(slots, a, b);
    inputs.insert(inputs.begin(), condition);
    const std::vector<Wire> outputs = emit_all(ops::If{a.graph, b.graph}, inputs);
    for (std::size_t at = 0; at < computed.size(); ++at) results[computed[at]].wire = outputs[at];
    if (asserts) frame.add_assertion(outputs.back(), {});
  }
  return leave(frame, std::move(results));
}

Items emit_while(Frame& frame, const Items& operands, const Part& condition, const Part& body) {
  std::vector<Slot> slots = slots_for(frame, operands);
  std::vector<SourceLayer>& layers = frame.translation.builder.network().layers;
  const std::size_t listed = layers.size();
  const Inner rounds = settle(frame, slots, body);
  if (!rounds.assertions.empty()) {
    layers.resize(listed);
    return emit_asserting_while(frame, operands, condition, body);
  }
  const Inner test = translate_inner(frame, slots, false, condition);
  require(test.results.size() == 1 && test.results[0].wire, "its condition must give one tensor");
  for (std::size_t at = 0; at < test.states.size(); ++at) {
    require(is_same(test.states[at], test.parameters[operands.size() + at]),
            "a loop's condition cannot write a variable");
  }
  Item continues = test.results[0];
  continues.wire = cast(continues.wire, DType::boolean);
  if (!test.assertions.empty()) {
    continues.wire = both(continues.wire, checked(*test.graph, test.assertions));
  }
  add_result(test, continues, DType::boolean);

  Items results;
  std::vector<std::size_t> carried;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    Item& result = results.emplace_back(slots[at].outer);
    if (!slots[at].is_carried) continue;
    add_result(rounds, rounds.results[at], result.wire.dtype());
    if (!result.blocker) result.blocker = rounds.results[at].blocker;
    carried.push_back(at);
  }
  if (!carried.empty()) {
    const std::vector<Wire> outputs =
        emit_all(ops::While{test.graph, rounds.graph}, shared_operands(slots, test, rounds));
    for (std::size_t at = 0; at < outputs.size(); ++at) results[carried[at]].wire = outputs[at];
  }
  return leave(frame, std::move(results));
}

}  // namespace netlift::tensorflow
