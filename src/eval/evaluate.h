#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace netlift {

class States;

/// The reference interpreter: runs each node's reference code in turn, and returns the graph's
/// outputs in order. `states` advance, unless the run fails. An output may share its elements with
/// an input, a state or a constant.
std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs, States& states);

/// The same, from the initial states.
std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs);

}  // namespace netlift
