#pragma once

#include "read/keras/call.h"
#include "read/keras/layers/arithmetic.h"

namespace netlift::keras {

/// [batch, spatial..., channels] -> [batch, counts..., channels]: the mean or the maximum of
/// windows that cover each axis evenly, and overlap where its size does not divide.
Wire adaptively_pooled(Wire x, const Sizes& counts, Reduction kind);

}  // namespace netlift::keras
