#include "model/trip_count.h"

#include <vector>

#include "base/budget.h"
#include "graph/rewrite.h"

namespace netlift {
namespace {

// The part of a loop's body that its condition depends on, which is usually just a counter.
struct Counter {
  // It has all the body's inputs. Output i is the next value of the operand `places[i]`.
  Graph graph;
  std::vector<std::size_t> places;
};

Counter counter_of(const ops::While& loop) {
  const Graph& body = *loop.body;
  Counter counter;
  std::vector<Value> inputs;
  for (const auto& [name, value] : body.inputs()) {
    inputs.push_back(counter.graph.add_input(name, body.dtype(value), body.shape(value)));
  }
  const std::vector<Value> results = splice(counter.graph, body, inputs);
  std::vector<bool> is_taken(results.size());
  // Takes in the carried operands that `reader` uses, and returns true if any is new.
  const auto take_operands_of = [&](const Graph& reader) {
    const std::vector<int> uses = count_uses(reader);
    const std::size_t before = counter.places.size();
    for (std::size_t place = 0; place < results.size(); ++place) {
      if (is_taken[place] || uses[reader.inputs()[place].value.index] == 0) continue;
      is_taken[place] = true;
      counter.places.push_back(place);
      counter.graph.add_output({}, results[place]);
    }
    return counter.places.size() > before;
  };
  take_operands_of(*loop.condition);
  while (take_operands_of(counter.graph)) continue;
  return counter;
}

}  // namespace

// Unrolls the counter into a scratch graph, where constant folding decides each test.
std::optional<std::int64_t> trip_count(const Graph& graph, const ops::While& loop,
                                       std::span<const Value> operands) try {
  const Counter counter = counter_of(loop);
  Graph unrolled;
  std::vector<Value> current;
  for (const Value operand : operands) {
    const Fact& fact = graph.fact(operand);
    current.push_back(fact.constant ? unrolled.add_constant(fact.constant)
                                    : unrolled.add_input("operand", fact.dtype, fact.shape));
  }
  for (std::int64_t trips = 0;; ++trips) {
    // An endless loop may have no nodes of its own for the Budget to count.
    Budget::spend_node();
    const std::optional<double> goes_on =
        unrolled.fact(splice(unrolled, *loop.condition, current)[0]).scalar();
    if (!goes_on) return std::nullopt;
    if (*goes_on == 0) return trips;
    const std::vector<Value> next = splice(unrolled, counter.graph, current);
    for (std::size_t index = 0; index < next.size(); ++index) {
      current[counter.places[index]] = next[index];
    }
  }
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace netlift
