#pragma once

#include <cstdint>

#include "compose/wire.h"
#include "ops/gather_nd.h"

namespace netlift {

/// Converts indices along one axis to the full positions that ScatterND takes: each index's own
/// position, with the coordinate on `axis` replaced by the index.
Wire element_positions(Wire indices, std::int64_t axis);

/// The inverse of GatherElements: x, updated by each of `values` in turn at the value's own
/// position with `axis` replaced by its index. `indices` and `values` have one shape, of x's rank.
/// A negative index counts from the end.
Wire scatter_elements(Wire x, Wire indices, Wire values, std::int64_t axis,
                      ops::ScatterND::Update update = ops::ScatterND::Update::replace);

/// x with each slice that `positions` name replaced by the mean of itself and of all its `values`.
/// Both are as for ScatterND. A mean of integers is rounded down, and no sum overflows on the way.
Wire scatter_mean(Wire x, Wire positions, Wire values);

}  // namespace netlift
