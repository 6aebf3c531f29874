#pragma once

#include <span>

#include "graph/graph.h"

namespace netlift {

/// True only if it is proved that a batch can be split anywhere: row i of each output depends on
/// row i of the inputs alone. `row_shapes` are the inputs' shapes without their first axis.
bool rows_are_independent(const Graph& graph,
                          std::span<const std::vector<std::int64_t>> row_shapes);

}  // namespace netlift
