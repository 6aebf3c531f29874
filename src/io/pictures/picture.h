#pragma once

#include <cstdint>
#include <string_view>

#include "netlift/tensor.h"

namespace netlift::io {

/// The most pixels in a picture, which is checked before it is decoded.
inline constexpr std::int64_t max_pixels = std::int64_t{1} << 27;

/// A decoded picture, apply_exif_orientation. No gamma curve or colour profile is applied, as in
/// Pillow.
struct Picture {
  /// uint8 or uint16 [height, width, channels]: grey, grey and alpha, RGB, or RGBA.
  Tensor pixels;
  /// True if it was turned or mirrored as its EXIF orientation asks.
  bool was_reoriented = false;

  std::int64_t height() const { return pixels.shape()[0]; }
  std::int64_t width() const { return pixels.shape()[1]; }
  std::int64_t channels() const { return pixels.shape()[2]; }
};

bool is_png(std::string_view content);
Picture decode_png(std::string_view content);
/// The content of a PNG file for a picture of 8-bit samples.
std::string encode_png(const Picture& picture);

bool is_jpeg(std::string_view content);
Picture decode_jpeg(std::string_view content);

inline bool is_picture(std::string_view content) { return is_png(content) || is_jpeg(content); }

/// Fails if a picture of this size is empty, or has more than max_pixels.
void check_picture_size(std::int64_t height, std::int64_t width);

/// Rotates or mirrors the pixels as the orientation tag in `exif` (a TIFF header and directory)
/// says. Damaged EXIF data is ignored.
Picture apply_exif_orientation(const Tensor& pixels, std::string_view exif);

}  // namespace netlift::io
