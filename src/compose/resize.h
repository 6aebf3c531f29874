#pragma once

#include <cstdint>
#include <vector>

#include "compose/wire.h"
#include "ops/resize.h"

namespace netlift {

/// x resized by one factor along each of the operator's axes. The new sizes are rounded down.
Wire resize_by(Wire x, const ops::Resize& resize, const std::vector<double>& factors);
/// The sizes that `resize_by` gives those axes, as an int64 list.
Wire scaled_sizes(Wire x, const ops::Resize& resize, const std::vector<double>& factors);

/// Adaptive pooling of one axis down to `count` elements. Window i spans from
/// floor(i * size / count) up to ceil((i + 1) * size / count), so the windows may overlap.
Wire adaptive_pool_axis(Wire x, std::int64_t axis, std::int64_t count, ops::Reduce::Kind kind);

}  // namespace netlift
