#pragma once

#include <cstdint>
#include <vector>

#include "compose/wire.h"

// Cutting a tensor along an axis. If the size of that axis is free, each run checks that it fits.

namespace netlift {

/// Parts of these lengths, of which one may be -1 for whatever the others leave.
std::vector<Wire> split(Wire x, std::int64_t axis, const Axes& lengths);
/// The same for `count` lengths that the graph computes.
std::vector<Wire> split(Wire x, std::int64_t axis, Wire lengths, std::int64_t count);
/// `count` parts of equal length.
std::vector<Wire> split_evenly(Wire x, std::int64_t axis, std::int64_t count);

}  // namespace netlift
