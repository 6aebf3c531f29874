#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "graph/network.h"

namespace netlift {

/// The multiply-adds of one run, with a free batch size counted as 1. An If costs as much as its
/// dearer branch, and a loop as much as all its iterations. A count is unknown if it depends on
/// another free size, or on a number of iterations that only a run can tell.
struct Cost {
  /// For the nodes that the outputs need.
  std::optional<std::int64_t> total = 0;
  /// For each layer that has nodes, whether the outputs need it or not.
  std::map<const Origin*, std::optional<std::int64_t>> by_origin;
};

Cost cost_of(const Network& network);

}  // namespace netlift
