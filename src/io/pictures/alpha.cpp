#include "io/pictures/alpha.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tensor/elements.h"

namespace netlift::io {
namespace {

double white_of(const Picture& picture) {
  return picture.pixels.dtype() == DType::uint16 ? 65535 : 255;
}

// Each pixel's opacity, from 0 to 1.
class Opacities {
 public:
  explicit Opacities(const Picture& picture)
      : samples_(picture.pixels), channels_(picture.channels()), opaque_(white_of(picture)) {}

  double operator[](std::int64_t pixel) const {
    return samples_[(pixel + 1) * channels_ - 1] / opaque_;
  }

 private:
  ElementReader<double> samples_;
  std::int64_t channels_;
  double opaque_;
};

std::pair<double, double> opacity_range(const Picture& picture) {
  const Opacities opacities(picture);
  std::pair<double, double> range{1, 0};
  for (std::int64_t pixel = 0; pixel < picture.height() * picture.width(); ++pixel) {
    range = {std::min(range.first, opacities[pixel]), std::max(range.second, opacities[pixel])};
  }
  return range;
}

}  // namespace

bool has_transparency(const Picture& picture) {
  return picture.channels() % 2 == 0 && opacity_range(picture).first < 1;
}

Picture blended(const Picture& picture, bool is_over_white) {
  const std::int64_t channels = picture.channels() - 1;
  const double background = is_over_white ? white_of(picture) : 0;
  Tensor result =
      Tensor::uninitialized(picture.pixels.dtype(), {picture.height(), picture.width(), channels});
  const Opacities opacities(picture);
  const ElementReader<double> source(picture.pixels);
  const ElementWriter<double> target(result);
  for (std::int64_t index = 0; index < result.size(); ++index) {
    const std::int64_t pixel = index / channels;
    target.set(index, std::round(std::lerp(background, source[index + pixel], opacities[pixel])));
  }
  return {result, picture.was_reoriented};
}

bool is_drawn_in_alpha(const Picture& picture, const Tensor& colours) {
  const auto [least, most] = opacity_range(picture);
  if (least == most) return false;
  const std::int64_t channels = colours.shape()[2];
  const Opacities opacities(picture);
  const ElementReader<double> samples(colours);
  std::int64_t background = 0;
  while (opacities[background] != least) ++background;

  // Ink with less contrast than this, such as dark grey or blue on black, counts as erased.
  const double faint = white_of(picture) / 6;
  double visible = 0;
  double lost = 0;
  double plain_background = 0;
  for (std::int64_t pixel = 0; pixel < picture.height() * picture.width(); ++pixel) {
    double contrast = 0;
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      contrast = std::max(contrast, std::abs(samples[pixel * channels + channel] -
                                             samples[background * channels + channel]));
    }
    const double ink = opacities[pixel] - least;
    visible += ink;
    lost += contrast < faint ? ink : 0;
    plain_background += ink == 0 && contrast == 0 ? 1 : 0;
  }
  // A photograph that has a mask, or rounded corners, has no large background of one colour.
  return lost > 0.99 * visible || (lost > visible / 2 && plain_background > visible / 2);
}

}  // namespace netlift::io
