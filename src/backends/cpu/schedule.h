#pragma once

#include <vector>

#include "backends/cpu/kernels/target.h"
#include "graph/graph.h"
#include "runtime/lowering.h"
#include "runtime/step.h"

namespace netlift::runtime {

/// What a run does, in order. It points into the graph that it was made from.
struct Schedule {
  std::vector<Step> steps;
  /// For each value, the value whose memory holds it: itself, unless it is a reshaped one.
  std::vector<Value> storage;
};

/// Chooses and fuses the kernels for a specialised graph. It reads no weight and times nothing, so
/// it works for a model without weights and for another machine.
Schedule lower(const Graph& graph, const kernels::Target& target, Sizing sizing = Sizing::fixed);

/// That of a graph as it was before it was specialised.
Sizing sizing_of(const Graph& simplified);

}  // namespace netlift::runtime
