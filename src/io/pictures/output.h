#pragma once

#include <cstdint>

#include "io/pictures/picture.h"
#include "netlift/picture.h"

namespace netlift::io {

/// The first of the ranges 0 to 1, -1 to 1 and 0 to 255 that the values fit. Fails if they fit
/// none.
PixelRange infer_pixel_range(const Tensor& values);

/// Fails if the values lie far outside a range that was inferred from an earlier output.
void require_within(const Tensor& values, PixelRange range);

/// How many pictures an output holds. Fails if its shape is not that of pictures.
std::int64_t picture_count(const std::vector<std::int64_t>& shape);

/// One of an output's pictures in 8 bits, with values past the range clipped.
Picture picture_from(const Tensor& output, std::int64_t index, PixelRange range, bool is_bgr);

}  // namespace netlift::io
