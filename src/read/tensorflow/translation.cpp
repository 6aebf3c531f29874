#include "read/tensorflow/translation.h"

#include <algorithm>

#include "base/budget.h"
#include "base/fail.h"

namespace netlift::tensorflow {
namespace {

// More than two are needed only where one variable decides whether another is written.
constexpr int most_attempts = 8;

// A small file that unfolds without bound is refused in a tenth of the time that the limit takes.
std::int64_t node_budget(const Definitions& definitions) {
  std::int64_t nodes = std::ssize(definitions.body.nodes);
  for (const auto& [name, function] : definitions.functions)
    nodes += std::ssize(function.body.nodes);
  return std::max(Budget::maximum(&Limits::nodes), Limits{}.nodes) / 10 + 50 * nodes;
}

}  // namespace

void translate_until_settled(Definitions& definitions, const LoadOptions& options,
                             Variables& variables,
                             const std::function<void(Translation&)>& attempt) {
  for (int count = 0; count < most_attempts; ++count) {
    Translation translation{definitions, options, variables};
    translation.most_nodes = node_budget(definitions);
    attempt(translation);
    if (translation.is_settled()) return;
  }
  fail("the graph's variables steer the writing of others through more than ", most_attempts,
       " steps");
}

Wire Translation::add_input(const std::string& name, DType dtype, const Shape& shape) {
  names.insert(name);
  try {
    return {builder.graph(), builder.add_input(name, dtype, shape)};
  } catch (const Error& error) {
    throw Fatal(error.what());
  }
}

Item Translation::name_tensor(const std::string& name, Item item) {
  if (!item.wire || item.wire.dtype() == DType::list || !names.insert(name).second) return item;
  try {
    const Value value = builder.name_tensor(name, item.wire.value());
    if (value == item.wire.value()) return item;
    Item fed = Wire(builder.graph(), value);
    fed.name = name;
    return fed;
  } catch (const Error& error) {
    throw Fatal(error.what());
  }
}

void Translation::note(const std::string& message) {
  // A graph can have a note for every node, and nobody reads that many.
  constexpr std::size_t most_notes = 20;
  std::vector<std::string>& notes = builder.network().notes;
  if (notes.size() < most_notes && std::ranges::count(notes, message) == 0)
    notes.push_back(message);
}

Item Frame::read(const Item& item) {
  Variable* variable = item.variable;
  if (variable == nullptr) return item;
  if (const auto state = states.find(variable); state != states.end()) return state->second;
  Item value = Wire(graph, graph.add_constant(variable->initial->values));
  value.weight = variable->initial;
  return value;
}

void Frame::add_assertion(Wire holds, std::string otherwise) {
  const Constant& known = holds.fact().constant;
  // Without weights nothing runs, and the condition has no values.
  const bool cannot_fail = known && (!known.has_values() ||
                                     std::ranges::count(known.tensor().values<bool>(), false) == 0);
  if (!cannot_fail) assertions.push_back({holds, std::move(otherwise)});
}

void Frame::write(Variable& variable, const Item& value) {
  translation.variables.mark_written(variable);
  const auto state = states.find(&variable);
  if (state == states.end()) return;
  const Constant& initial = variable.initial->values;
  require(value.wire.dtype() == initial.dtype() && may_equal(value.wire.shape(), initial.shape()),
          "the variable is ", initial.dtype(), " ", initial.shape(), " but is given ",
          value.wire.dtype(), " ", value.wire.shape());
  state->second = value.wire;
  state->second.blocker = value.blocker;
}

}  // namespace netlift::tensorflow
