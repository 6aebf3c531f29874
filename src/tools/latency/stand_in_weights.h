#pragma once

#include "graph/graph.h"

namespace netlift::latency {

/// Made-up values for a weight, so that a model without weights can be timed. They are quick to
/// make and keep the activations near 1, away from slow denormals. An integer weight is all zeros.
Tensor stand_in_weight(DType dtype, const std::vector<std::int64_t>& shape);

/// The graph with such values for the weights that it lacks.
Graph with_stand_in_weights(const Graph& graph);

}  // namespace netlift::latency
