#pragma once

#include "compose/wire.h"

// Operations on the bits of elements.

namespace netlift {

/// x's little-endian bytes as elements of another dtype. Casting to a narrower dtype adds a last
/// axis, and casting to a wider one consumes the last axis.
Wire bit_cast(Wire x, DType dtype);

/// The same bits as unsigned integers of the same width.
Wire as_unsigned(Wire x);

/// How many bits of each element are set, as uint8.
Wire count_ones(Wire x);

/// A shift whose distance is first clipped to the width of the dtype, as TensorFlow's is.
Wire clipped_shift(BinaryFunction direction, Wire x, Wire distance);

/// The float next to x in the direction of `toward`, as C's nextafter gives it.
Wire next_after(Wire x, Wire toward);

}  // namespace netlift
