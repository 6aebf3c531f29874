#pragma once

#include <functional>

#include "graph/graph.h"

namespace netlift {

/// Lets the large weights of a large graph be released once they are packed, so that they are held
/// only once. If one is needed after all, `read_again` is called, once, to give the same graph.
void allow_release(const Graph& graph, std::function<Graph()> read_again);

}  // namespace netlift
