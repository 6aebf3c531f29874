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

/// For each element of `indices`, the element of x at the same position, but for that index along
/// `axis`. This is PyTorch's gather.
Wire gather_elements(Wire x, Wire indices, std::int64_t axis);
/// The slices of x at the positions that lie along the last axis of `positions`. None may be
/// negative.
Wire gather_nd(Wire x, Wire positions);
/// The positions of the elements that are not zero, as int64 [count, rank].
Wire nonzero(Wire x);

/// NumPy's roll. `shifts` is a list of integers, with one for each axis.
Wire roll(Wire x, const Axes& axes, Wire shifts);
/// NumPy's flip: x reversed along each of the axes.
Wire flip(Wire x, const Axes& axes);

/// One-hot encoding as bool, with a new axis of size `depth` at `axis` of the result. An index
/// outside [0, depth) is false throughout. The rank may be unknown if `axis` is -1.
Wire one_hot_mask(Wire indices, Wire depth, std::int64_t axis = -1);

/// [count, length]: the position in a signal of each sample of each frame, for frames that start
/// `hop` samples apart. The three are single integers of one dtype.
Wire frame_positions(Wire count, Wire length, Wire hop);

}  // namespace netlift
