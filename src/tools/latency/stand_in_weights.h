#pragma once

#include "graph/graph.h"

namespace netlift::latency {

/// Values that are quick to make and keep a network's activations near 1. Time does not depend on
/// them. Any other dtype than a float is zeros.
Tensor stand_in_weight(DType dtype, const std::vector<std::int64_t>& shape);

/// The graph with such values for the weights that it lacks.
Graph with_stand_in_weights(const Graph& graph);

}  // namespace netlift::latency
