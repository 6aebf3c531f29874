#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "netlift/picture.h"
#include "netlift/tensor.h"

namespace netlift::io {

/// The most pixels in a picture, which is checked before it is decoded.
inline constexpr std::int64_t max_pixels = std::int64_t{1} << 27;

/// A decoded picture, turned upright. No gamma curve or colour profile is applied, as in Pillow.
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

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 4> resampling_names{"nearest", "bilinear", "bicubic",
                                                                  "lanczos"};

/// Resizes pixels of uint8 or uint16, shaped [height, width, channels], as Pillow's `resize`
/// does. Eight-bit samples come out equal to Pillow's.
Tensor resized(const Tensor& pixels, std::int64_t height, std::int64_t width,
               Resampling resampling);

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
