#pragma once

#include <optional>

#include "graph/graph.h"

namespace netlift {

/// If `longer` is a Concat that starts with `start`, the axis along which it joins. The Concat may
/// be in a branch of an If.
std::optional<int> appended_axis(const Graph& graph, Value start, Value longer);

/// The same function, but each state that a run appends to has its growing axis first.
///
/// The new part of such a state then follows the old one in memory, so the runtime can append in
/// place. Whatever else reads the state does so through a Transpose, which attention absorbs.
Graph with_growing_axes_first(const Graph& graph);

}  // namespace netlift
