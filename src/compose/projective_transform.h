#pragma once

#include <cstdint>

#include "compose/wire.h"

namespace netlift {

/// What lies outside an image.
enum class FillMode : std::uint8_t { constant, reflect, wrap, nearest };

/// TensorFlow's warp of images [batch, rows, columns, channels] to the two spatial `sizes`.
///
/// `matrices` is float32 [batch or 1, 8]: the first eight entries of the matrix that takes an
/// output pixel's (x, y, 1) to where it is read from. The ninth is 1. `fill` is a scalar of the
/// images' dtype. Pixels are blended bilinearly, unless the nearest is taken.
Wire projective_transform(Wire images, Wire matrices, Wire sizes, Wire fill, FillMode mode,
                          bool takes_nearest);

}  // namespace netlift
