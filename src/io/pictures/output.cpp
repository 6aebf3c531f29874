#include "io/pictures/picture.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/option.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::io {
namespace {

struct PictureAxes {
  std::int64_t count;
  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  bool is_channels_first = false;
};

// Finds the axes of pictures in an output's shape, by the rules that picture_layout has for inputs.
PictureAxes axes_of(const std::vector<std::int64_t>& shape) {
  const auto is_colour = [](std::int64_t size) { return size == 1 || size == 3 || size == 4; };
  const std::size_t rank = product(shape) > 0 ? shape.size() : 0;
  if (rank == 4 && is_colour(shape[3])) return {shape[0], shape[1], shape[2], shape[3]};
  if (rank == 4 && is_colour(shape[1])) return {shape[0], shape[2], shape[3], shape[1], true};
  if (rank == 3 && is_colour(shape[2]) && shape[0] != 1) return {1, shape[0], shape[1], shape[2]};
  if (rank == 3 && shape[0] == 3) return {1, shape[1], shape[2], 3, true};
  if (rank == 3) return {shape[0], shape[1], shape[2], 1};
  require(rank == 2 && shape[0] > 1, "an output of shape ", shape,
          " is no picture; it needs a height, a width and 1, 3 or 4 channels");
  return {1, shape[0], shape[1], 1};
}

// The smallest and the largest value, widened to include 0.
PixelRange extremes_of(const Tensor& values) {
  PixelRange extremes{0, 0};
  const ElementReader<double> reader(values);
  for (std::int64_t index = 0; index < values.size(); ++index) {
    extremes = {std::min(extremes.black, reader[index]), std::max(extremes.white, reader[index])};
  }
  return extremes;
}

// The test is loose because a last layer with no activation overshoots its range.
bool roughly_fits(PixelRange extremes, PixelRange range) {
  return extremes.black >= range.black - 0.4 * (range.white - range.black) &&
         extremes.white <= 2 * range.white;
}

[[noreturn]] void refuse_range(PixelRange extremes, std::string_view cause) {
  fail("the values run from ", std::floor(extremes.black), " to ", std::ceil(extremes.white), cause,
       "; say which are black and white with ", option("range"));
}

}  // namespace

PixelRange infer_pixel_range(const Tensor& values) {
  const PixelRange extremes = extremes_of(values);
  if (!is_integer(values.dtype())) {
    for (const PixelRange range : {PixelRange{0, 1}, PixelRange{-1, 1}}) {
      if (roughly_fits(extremes, range)) return range;
    }
  }
  // Small values such as logits, depths or standardised colours would come out almost black.
  constexpr double min_white = 16;
  const bool is_bright = is_integer(values.dtype()) ||
                         (extremes.white > min_white && extremes.white > -2 * extremes.black);
  if (!is_bright || !roughly_fits(extremes, {})) {
    refuse_range(extremes, ", which is none of 0 to 1, -1 to 1 and 0 to 255");
  }
  return {};
}

void require_within(const Tensor& values, PixelRange range) {
  const PixelRange extremes = extremes_of(values);
  if (!roughly_fits(extremes, range)) refuse_range(extremes, ", unlike those of the first picture");
}

std::int64_t picture_count(const std::vector<std::int64_t>& shape) { return axes_of(shape).count; }

Picture picture_from(const Tensor& output, std::int64_t index, PixelRange range, bool is_bgr) {
  const auto [count, height, width, channels, is_first] = axes_of(output.shape());
  check_picture_size(height, width);
  Tensor pixels = Tensor::uninitialized(DType::uint8, {height, width, channels});
  const ElementReader<double> source(output);
  const ElementWriter<double> target(pixels);
  const std::int64_t area = height * width;
  for (std::int64_t channel = 0; channel < channels; ++channel) {
    const std::int64_t from = is_bgr && channels >= 3 && channel < 3 ? 2 - channel : channel;
    for (std::int64_t pixel = 0; pixel < area; ++pixel) {
      const double value = source[index * pixels.size() +
                                  (is_first ? from * area + pixel : pixel * channels + from)];
      target.set(pixel * channels + channel,
                 std::round(255 * (value - range.black) / (range.white - range.black)));
    }
  }
  return {pixels};
}

}  // namespace netlift::io
