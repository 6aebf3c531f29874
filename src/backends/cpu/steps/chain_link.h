#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "backends/cpu/kernels/chain.h"
#include "backends/cpu/steps/lowering.h"

namespace netlift::cpu {

/// How an elementwise node runs as a link of a chain.
struct ChainLink {
  kernels::Chain::Link::Function function;
  /// For the step's description. Latency tables keep a cost for each name.
  std::string_view name;
  /// What the function takes, in its own order.
  std::vector<Value> arguments;
  /// True for a division of integers, which fails if a divisor is zero.
  bool may_fail = false;
};

/// Returns nothing if the node is not elementwise, or no kernel has its function for its dtype.
std::optional<ChainLink> link_for(const Lowering& lowering, const Node& node);

}  // namespace netlift::cpu
