#pragma once

#include "graph/graph.h"

namespace netlift::passes {

/// The graph with each size, and each cheap function of the same values, computed only once.
///
/// Exporters repeat their shape arithmetic, and often their masks, in every layer: it is half of a
/// transformer's nodes. The runtime would have to work through all of those for each new shape.
Graph share_repeated_work(const Graph& graph);

}  // namespace netlift::passes
