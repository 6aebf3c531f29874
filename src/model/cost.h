#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "graph/graph.h"

namespace netlift {

/// Multiply-adds with a free batch size counted as 1; unknown where another free size matters.
struct Cost {
  /// Of the nodes that the outputs need.
  std::optional<std::int64_t> total = 0;
  /// Of every layer that has nodes.
  std::map<const Origin*, std::optional<std::int64_t>> by_origin;
};

Cost cost_of(const Graph& graph);

}  // namespace netlift
