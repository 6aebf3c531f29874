#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "netlift/tensor.h"

namespace netlift::io {

/// Pillow's filters of these names.
enum class Resampling : std::uint8_t { nearest, bilinear, bicubic, lanczos };
inline constexpr std::array<std::string_view, 4> resampling_names{"nearest", "bilinear", "bicubic",
                                                                  "lanczos"};

/// Stretches pixels of uint8 or uint16, shaped [height, width, channels], as Pillow's `resize`
/// does. Eight-bit samples come out equal to Pillow's.
Tensor resized(const Tensor& pixels, std::int64_t height, std::int64_t width,
               Resampling resampling);

}  // namespace netlift::io
