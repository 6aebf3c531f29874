#pragma once

#include <string_view>

#include "graph/graph.h"

namespace netlift {

/// Seeded values that a graph's input accepts, as Model::random_input describes them.
Tensor random_input(const Graph& graph, std::string_view name, std::uint64_t seed,
                    std::int64_t batch);

}  // namespace netlift
