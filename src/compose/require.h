#pragma once

#include "compose/wire.h"
#include "ops/require.h"

namespace netlift {

/// x, if every element of the condition holds. One that is known already is checked at once, and
/// otherwise by each run.
Wire with_check(Wire x, Wire condition, const std::string& otherwise);

}  // namespace netlift

// Old spellings, until their callers have moved.
namespace netlift::ops {
inline Wire provided(Wire x, Wire condition, const std::string& otherwise) {
  return with_check(x, condition, otherwise);
}
}  // namespace netlift::ops
