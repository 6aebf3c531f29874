#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "netlift/picture.h"
#include "netlift/tensor.h"

namespace netlift::io {

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 4> resampling_names{"nearest", "bilinear", "bicubic",
                                                                  "lanczos"};

/// Resizes pixels of uint8 or uint16, shaped [height, width, channels], as Pillow's `resize`
/// does. Eight-bit samples come out equal to Pillow's.
Tensor resized(const Tensor& pixels, std::int64_t height, std::int64_t width,
               Resampling resampling);

}  // namespace netlift::io
