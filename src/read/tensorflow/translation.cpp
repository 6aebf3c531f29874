#include "read/tensorflow/translation.h"

#include <algorithm>

#include "base/budget.h"
#include "base/fail.h"

namespace netlift::tensorflow {
namespace {

// More than two attempts are needed only where one variable decides whether another is written.
constexpr int max_attempts = 8;

// A tenth of the limit on nodes, plus an allowance for the file's own size. A small file that
// expands without bound is then refused in a tenth of the time.
std::int64_t node_budget(const ModelDef& definitions) {
  std::int64_t nodes = std::ssize(definitions.body.nodes);
  for (const auto& [name, function] : definitions.functions)
    nodes += std::ssize(function.body.nodes);
  return std::max(Budget::maximum(&Limits::nodes), Limits{}.nodes) / 10 + 50 * nodes;
}

}  // namespace

void translate_until_stable(ModelDef& definitions, const LoadOptions& options, Variables& variables,
                            const std::function<void(Translation&)>& attempt) {
  for (int count = 0; count < max_attempts; ++count) {
    Translation translation{definitions, options, variables};
    translation.max_nodes = node_budget(definitions);
    attempt(translation);
    if (translation.is_stable()) return;
  }
  fail(ErrorKind::unsupported, "the graph has a chain of more than ", max_attempts,
       " variables that each decide whether the next is written");
}

Wire Translation::add_input(const std::string& name, DType dtype, const Shape& shape) {
  names.insert(name);
  return {builder.graph(), fatal_on_error(ErrorKind::bad_model,
                                          [&] { return builder.add_input(name, dtype, shape); })};
}

EdgeValue Translation::name_tensor(const std::string& name, EdgeValue value) {
  if (!value.wire || value.wire.dtype() == DType::list || !names.insert(name).second) return value;
  const Value named = fatal_on_error(ErrorKind::bad_model,
                                     [&] { return builder.name_tensor(name, value.wire.value()); });
  if (named == value.wire.value()) return value;
  EdgeValue fed = Wire(builder.graph(), named);
  fed.name = name;
  return fed;
}

void Translation::note(const std::string& message) {
  // A graph can have a note for every node, and nobody reads that many.
  constexpr std::size_t max_notes = 20;
  std::vector<std::string>& notes = builder.network().notes;
  if (notes.size() < max_notes && std::ranges::count(notes, message) == 0) notes.push_back(message);
}

EdgeValue GraphScope::read(const EdgeValue& value) {
  Variable* variable = value.variable;
  if (variable == nullptr) return value;
  if (const auto state = states.find(variable); state != states.end()) return state->second;
  EdgeValue constant = Wire(graph, graph.add_constant(variable->initial->values));
  constant.weight = variable->initial;
  return constant;
}

void GraphScope::add_assertion(Wire holds, std::string otherwise) {
  const Constant& known = holds.fact().constant;
  // In a model without weights the condition has no values, but such a model never runs.
  const bool cannot_fail = known && (!known.has_values() ||
                                     std::ranges::count(known.tensor().values<bool>(), false) == 0);
  if (!cannot_fail) assertions.push_back({holds, std::move(otherwise)});
}

void GraphScope::write(Variable& variable, const EdgeValue& value) {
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
