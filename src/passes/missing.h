#pragma once

#include <cstddef>

#include "graph/graph.h"

namespace netlift {

/// True only if the graph tests this input for NaN and selects a replacement before any layer reads
/// it. A NaN in that input then stands for a missing value. Running the model cannot show this: a
/// comparison or an argmax also turns NaN into an ordinary-looking answer.
bool handles_missing(const Graph& graph, std::size_t input);

}  // namespace netlift
