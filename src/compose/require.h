#pragma once

#include "compose/wire.h"
#include "ops/require.h"

namespace netlift::ops {

/// x, if every element of the condition holds. One that is known already is checked at once, and
/// otherwise by each run.
Wire provided(Wire x, Wire condition, const std::string& otherwise);

}  // namespace netlift::ops
