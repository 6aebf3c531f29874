#pragma once

#include "compose/wire.h"

// TensorFlow's SpaceToBatchND and its inverse. Each position within a block becomes an image of its
// own, so a plain convolution between the two is a dilated one. The blocks are positive sizes for
// the axes after the first, and `paddings` and `crops` have a [before, after] row for each block.
namespace netlift {

Wire space_to_batch(Wire x, const Axes& blocks, Wire paddings);
Wire batch_to_space(Wire x, const Axes& blocks, Wire crops);

}  // namespace netlift
