#pragma once

#include <cstdint>
#include <string_view>

#include "netlift/tensor.h"

namespace netlift::io {

/// The most pixels in a picture, which is checked before it is decoded.
inline constexpr std::int64_t most_pixels = std::int64_t{1} << 27;

/// A decoded picture, upright. No gamma curve or colour profile is applied, as in Pillow.
struct Picture {
  /// uint8 or uint16 [height, width, channels]: grey, grey and alpha, RGB, or RGBA.
  Tensor pixels;
  /// True if it was turned or mirrored as its EXIF orientation asks.
  bool was_turned = false;

  std::int64_t height() const { return pixels.shape()[0]; }
  std::int64_t width() const { return pixels.shape()[1]; }
  std::int64_t channels() const { return pixels.shape()[2]; }
};

bool is_png(std::string_view content);
Picture parse_png(std::string_view content);
/// The content of a PNG file. The picture has 8 bits.
std::string png_of(const Picture& picture);

bool is_jpeg(std::string_view content);
Picture parse_jpeg(std::string_view content);

/// Fails if a picture of this size is past the limit.
void check_picture_size(std::int64_t height, std::int64_t width);

/// The pixels turned as EXIF data (a TIFF header and directory) asks. Damaged data asks nothing.
Picture upright(const Tensor& pixels, std::string_view exif);

}  // namespace netlift::io
