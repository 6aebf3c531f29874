#include "io/pictures/picture.h"

#include <utility>

#include "base/fail.h"
#include "tensor/strided.h"

namespace netlift::io {
namespace {

constexpr std::size_t orientation_tag = 0x0112;
constexpr std::size_t directory_entry_bytes = 12;

// The value of the orientation tag, or 0 if there is none.
std::size_t orientation_in(std::string_view exif) {
  const bool is_big_endian = exif.starts_with("MM");
  const auto number_at = [&](std::size_t offset, std::size_t length) {
    std::size_t number = 0;
    for (std::size_t i = 0; i < length && offset + length <= exif.size(); ++i) {
      const char byte = exif[offset + (is_big_endian ? i : length - 1 - i)];
      number = number << 8U | static_cast<unsigned char>(byte);
    }
    return number;
  };
  if (number_at(2, 2) != 42) return 0;
  const std::size_t directory = number_at(4, 4);
  for (std::size_t index = 0; index < number_at(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * directory_entry_bytes;
    if (number_at(entry, 2) == orientation_tag) return number_at(entry + 8, 2);
  }
  return 0;
}

}  // namespace

void check_picture_size(std::int64_t height, std::int64_t width) {
  require(height > 0 && width > 0, "a picture of ", width, "x", height, " has no pixels");
  require(checked_multiply(height, width) <= max_pixels, ErrorKind::limit, "the picture is ", width,
          "x", height, ", past the limit of ", max_pixels, " pixels");
}

Picture apply_exif_orientation(const Tensor& pixels, std::string_view exif) {
  const std::size_t orientation = orientation_in(exif);
  if (orientation < 2 || orientation > 8) return {pixels};

  std::vector<std::int64_t> shape = pixels.shape();
  Region source{0, strides_of(shape)};
  const auto mirror = [&](int axis) {
    source.offset += (shape[axis] - 1) * source.strides[axis];
    source.strides[axis] = -source.strides[axis];
  };
  // Orientations 5 to 8 are 1 to 4 transposed.
  if (orientation >= 5) {
    std::swap(shape[0], shape[1]);
    std::swap(source.strides[0], source.strides[1]);
  }
  const std::size_t mirroring = (orientation - 1) % 4;
  if (mirroring == 1 || mirroring == 2) mirror(1);
  if (mirroring == 2 || mirroring == 3) mirror(0);

  Tensor turned = Tensor::uninitialized(pixels.dtype(), shape);
  copy_region(pixels, source, turned);
  return {turned, true};
}

}  // namespace netlift::io
