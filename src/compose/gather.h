#pragma once

#include <cstdint>

#include "compose/wire.h"

// Picking elements by index.

namespace netlift {

/// NumPy's take: the slices of x along an axis at these indices, which may count from the end.
Wire take(Wire x, Wire indices, std::int64_t axis = 0);
/// TensorFlow's gather, for which a negative index is out of range. The first `batch_axes` axes of
/// x and of the indices are paired.
Wire take_nonnegative(Wire x, Wire indices, std::int64_t axis = 0, int batch_axes = 0);

/// NumPy's roll along one axis. `shift` is one int64.
Wire roll(Wire x, std::int64_t axis, Wire shift);

/// One-hot encoding as bool, with a new axis of size `depth` at `axis` of the result. An index
/// outside [0, depth) is false throughout. The rank may be unknown if `axis` is -1.
Wire one_hot_mask(Wire indices, Wire depth, std::int64_t axis = -1);

/// [count, length]: the position in a signal of each sample of each frame, for frames that start
/// `hop` samples apart. The three are single integers of one dtype.
Wire frame_positions(Wire count, Wire length, Wire hop);

}  // namespace netlift
