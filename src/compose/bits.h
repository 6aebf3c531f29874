#pragma once

#include "compose/wire.h"

// Operations on the bits of elements.

namespace netlift {

/// x's little-endian bytes as elements of another dtype. Casting to a narrower dtype adds a last
/// axis, and casting to a wider one consumes the last axis.
Wire bit_cast(Wire x, DType dtype);

/// How many bits of each element are set, as uint8.
Wire count_ones(Wire x);

/// A shift whose distance is first clipped to the width of the dtype, as TensorFlow's is.
Wire clipped_shift(BinaryFunction direction, Wire x, Wire distance);

}  // namespace netlift
