#pragma once

#include "compose/wire.h"

// Compositions on the bits of elements.

namespace netlift {

/// x's little-endian bytes as elements of another dtype. Narrower elements gain a last axis, and
/// wider ones take one up.
Wire bit_cast(Wire x, DType dtype);

/// How many bits of each element are set, as uint8.
Wire count_ones(Wire x);

/// A shift whose distance is first clipped to the width of the dtype, as TensorFlow's is.
Wire clipped_shift(BinaryFunction direction, Wire x, Wire distance);

}  // namespace netlift

// Old spellings, until their callers have moved.
namespace netlift::ops {
using netlift::bit_cast;
using netlift::clipped_shift;
using netlift::count_ones;
}  // namespace netlift::ops
