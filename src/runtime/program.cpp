#include "runtime/program.h"

#include <algorithm>
#include <cmath>

#include "passes/growing_states.h"
#include "passes/match.h"
#include "passes/simplify.h"

namespace netlift::runtime {
namespace {

double least_epsilon_in(const Graph& graph) {
  double least = HUGE_VAL;
  for (const Node& node : graph.nodes()) {
    least = std::min(least, passes::least_epsilon(graph, node));
    for (const Subgraph& subgraph : node.op.subgraphs()) {
      least = std::min(least, least_epsilon_in(*subgraph));
    }
  }
  return least;
}

bool is_fixed_but_for_batch(const Shape& shape) {
  return shape.is_ranked() && (shape.rank() == 0 || shape.with(0, 1).is_fixed());
}

Subgraph with_states_as_ports(Graph graph) {
  graph.turn_states_into_ports();
  return std::make_shared<const Graph>(std::move(graph));
}

}  // namespace

ModelTraits::ModelTraits(const Graph& simplified, Precision asked_precision)
    : precision(asked_precision),
      has_free_sizes(!std::ranges::all_of(simplified.inputs(),
                                          [&](const Port& input) {
                                            return is_fixed_but_for_batch(
                                                simplified.shape(input.value));
                                          })),
      least_epsilon(least_epsilon_in(simplified)) {}

Program::Program(const Graph& simplified, const ModelTraits& traits)
    : Program(traits, prepare_to_run(with_growing_axes_first(simplified))) {}

Program::Program(const ModelTraits& traits, Graph prepared)
    : traits_(traits),
      initial_states_(prepared),
      graph_(with_states_as_ports(std::move(prepared))),
      weights_(*graph_) {}

}  // namespace netlift::runtime
