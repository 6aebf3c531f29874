#pragma once

#include <cstdint>

namespace netlift {

/// How a picture is resized. Each filter gives the pixels that Pillow's of the same name gives.
enum class Resampling : std::uint8_t { nearest, bilinear, bicubic, lanczos };

/// What shows through where a picture is transparent.
enum class Background : std::uint8_t {
  white,
  black,
  /// Alpha is dropped, as in Pillow's `convert`.
  none,
};

/// The values that stand for black and for white in an output that is saved as a picture.
struct PixelRange {
  double black = 0;
  double white = 255;
};

}  // namespace netlift
