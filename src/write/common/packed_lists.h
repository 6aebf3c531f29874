#pragma once

#include "graph/graph.h"

namespace netlift::write {

/// The graph, subgraphs included, with two tensors in place of each list of tensors, for a target
/// that has no lists. Fails if it cannot tell the rank of a list's items.
Graph with_packed_lists(const Graph& graph);

}  // namespace netlift::write
