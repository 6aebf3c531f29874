#pragma once

#include <cstdint>

#include "compose/wire.h"

// Computing with the indices and sizes of tensors.

namespace netlift {

/// A tensor of one element as a scalar.
Wire as_scalar(Wire x);
/// One of x's sizes as an int64 scalar.
Wire length_of(Wire x, std::int64_t axis);
/// 0, 1, ..., count - 1, in the dtype of `count`, which has one element.
Wire arange(Wire count);
/// `count` evenly spaced numbers from `start` to `stop` along a new first axis, rounded as
/// TensorFlow's linspace rounds them.
Wire linspace(Wire start, Wire stop, Wire count);
/// A vector with axes of size 1 after it, so that it broadcasts along `axis` of `rank` axes.
Wire along(Wire vector, std::int64_t axis, int rank);
/// `value` broadcast to the shape of x.
Wire broadcast_like(Wire value, Wire x);
/// Each element's own index along an axis of x, as int64 in x's shape.
Wire indices_like(Wire x, int axis);

/// Between [batch, channels, spatial...] and [batch, spatial..., channels], for `rank` axes.
Wire channels_last(Wire x, int rank);
Wire channels_first(Wire x, int rank);

}  // namespace netlift
