#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ops/control_flow.h"

namespace netlift {

/// The number of iterations of a loop in `graph`, if that follows from constants and fixed shapes.
/// Returns nothing otherwise, or if counting them would exceed the current Budget.
std::optional<std::int64_t> trip_count(const Graph& graph, const ops::While& loop,
                                       std::span<const Value> operands);

}  // namespace netlift
