#pragma once

#include "compose/wire.h"
#include "ops/require.h"

namespace netlift {

/// x, with a check that every element of `condition` is true. A constant condition is checked now,
/// and any other on each run. `otherwise` is the message if the check fails.
Wire with_check(Wire x, Wire condition, const std::string& otherwise);

}  // namespace netlift
