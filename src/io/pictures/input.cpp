#include "io/pictures/input.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/fail.h"
#include "base/option.h"
#include "netlift/options.h"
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

// True if any pixel is not opaque.
bool has_transparency(const Picture& picture) {
  return picture.channels() % 2 == 0 && opacity_range(picture).first < 1;
}

// Composites a picture that has alpha over white or black. The result has no alpha.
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

// True if dropping alpha would erase the picture, because what is visible has the same colour as
// the transparent background. Drawing programs save black ink in this way. `colours` are the
// picture's pixels without alpha.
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

using Sizes = std::vector<std::int64_t>;

constexpr std::array<std::string_view, 5> colour_names{"", "grey", "grey and alpha", "RGB", "RGBA"};

bool is_channel_count(std::int64_t size) { return size == 1 || size == 3 || size == 4; }

// Keeps a picture's aspect ratio: the new length of the side `own`, when its side `own_other` is
// resized to `other`.
std::int64_t in_proportion(std::int64_t own, std::int64_t own_other, std::int64_t other) {
  const double length = std::round(static_cast<double>(own) * other / own_other);
  return static_cast<std::int64_t>(std::clamp<double>(length, 1, max_pixels));
}

std::optional<PictureLayout> layout_of(const Picture& picture, Sizes shape) {
  const std::int64_t own_channels = picture.channels() < 3 ? 1 : 3;
  const auto take = [&](std::size_t axis, std::int64_t if_free) {
    return shape[axis] = shape[axis] == free_size ? if_free : shape[axis];
  };
  const auto planes = [&](std::size_t height_axis, std::int64_t channels, bool is_first) {
    if (shape.size() == 4 || (height_axis == 1 && channels == 1)) shape[0] = 1;
    // If only one side is free, it keeps the picture's aspect ratio, as models that read a line of
    // text need.
    const std::int64_t fixed_width = shape[height_axis + 1];
    const std::int64_t height =
        take(height_axis, fixed_width == free_size
                              ? picture.height()
                              : in_proportion(picture.height(), picture.width(), fixed_width));
    const std::int64_t width =
        take(height_axis + 1, in_proportion(picture.width(), picture.height(), height));
    return PictureLayout{height, width, channels, is_first, shape};
  };
  if (shape.size() == 4) {
    if (is_channel_count(shape[3])) return planes(1, shape[3], false);
    if (is_channel_count(shape[1])) return planes(2, shape[1], true);
    if (shape[3] == free_size) return planes(1, take(3, own_channels), false);
  }
  if (shape.size() == 3) {
    if (shape[2] == 3 && shape[0] != 1) return planes(0, 3, false);
    // The last axis is the channels, since no picture is 1, 3 or 4 pixels wide. But [?, steps, 1]
    // is more likely a batch of sequences, so the first axis must look like a height.
    const bool lacks_batch = shape[0] > 3 || (shape[0] == free_size && shape[1] == free_size);
    if (is_channel_count(shape[2]) && lacks_batch) return planes(0, shape[2], false);
    if (shape[0] == 3) return planes(1, 3, true);
    return planes(1, 1, false);
  }
  // A flat input does not give a height and a width to resize to, so the picture must already have
  // the right number of pixels.
  for (const std::int64_t channels : {1, 3}) {
    if (shape.size() == 2 && shape[1] == picture.height() * picture.width() * channels) {
      return PictureLayout{picture.height(), picture.width(), channels, false, {1, shape[1]}};
    }
  }
  return std::nullopt;
}

// As Pillow's `convert`: alpha is dropped rather than blended, and grey is ITU-R 601 luma.
template <class Sample>
Tensor with_channels(const Tensor& pixels, std::int64_t channels) {
  const std::int64_t had = pixels.shape()[2];
  if (had == channels) return pixels;
  Tensor result =
      Tensor::uninitialized(pixels.dtype(), {pixels.shape()[0], pixels.shape()[1], channels});
  const Sample* in = pixels.values<Sample>().data();
  Sample* out = result.values<Sample>().data();
  for (const Sample* end = in + pixels.size(); in != end; in += had, out += channels) {
    if (had < 3) {
      std::fill_n(out, channels, in[0]);
    } else if (channels == 1) {
      out[0] = (in[0] * 19595U + in[1] * 38470U + in[2] * 7471U + 0x8000U) >> 16U;
    } else {
      std::copy_n(in, 3, out);
    }
    if (channels == 4) out[3] = had == 2 ? in[1] : std::numeric_limits<Sample>::max();
  }
  return result;
}

Tensor normalized(const Tensor& pixels, const PictureLayout& layout, double sample_divisor,
                  bool rounds_samples, const Normalization& normalization) {
  const auto& [mean, scale, is_bgr] = normalization;
  for (const std::size_t count : {mean.size(), scale.size()}) {
    require(count == 1 || std::cmp_equal(count, layout.channels), "the preprocessing is for ",
            count, " channels but the input has ", layout.channels);
  }
  Tensor result = Tensor::uninitialized(DType::float64, layout.shape);
  const ElementReader<double> source(pixels);
  const std::span<double> target = result.values<double>();
  const std::int64_t area = layout.height * layout.width;
  for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
    const std::int64_t from = is_bgr && layout.channels >= 3 && channel < 3 ? 2 - channel : channel;
    for (std::int64_t pixel = 0; pixel < area; ++pixel) {
      const double sample = source[pixel * layout.channels + from] / sample_divisor;
      target[layout.is_channels_first ? channel * area + pixel
                                      : pixel * layout.channels + channel] =
          ((rounds_samples ? std::round(sample) : sample) - mean[channel % mean.size()]) *
          scale[channel % scale.size()];
    }
  }
  return result;
}

// Converts the picture to this many channels, and adds to `steps` what was done about transparency.
Tensor with_colours(const Picture& picture, std::int64_t channels,
                    std::optional<Background> background, std::vector<std::string>& steps) {
  const auto converted = [&](const Picture& source) {
    return source.pixels.dtype() == DType::uint16
               ? with_channels<std::uint16_t>(source.pixels, channels)
               : with_channels<std::uint8_t>(source.pixels, channels);
  };
  const bool blends = background == Background::white || background == Background::black;
  if (!has_transparency(picture) || (channels == 4 && !blends)) return converted(picture);
  if (blends) {
    steps.emplace_back(background == Background::white ? "put on white" : "put on black");
    return converted(blended(picture, background == Background::white));
  }
  Tensor colours = converted(picture);
  require(background == Background::none || !is_drawn_in_alpha(picture, colours),
          "the picture is drawn in its transparency (alpha), which the model does not take; say "
          "what lies behind it with ",
          option("background", "white"), " or ", option("background", "black"));
  steps.emplace_back("transparency dropped");
  return colours;
}

void add_geometry_steps(const Picture& picture, const PictureLayout& layout, Resampling resampling,
                        std::vector<std::string>& steps) {
  if (picture.channels() != layout.channels) {
    steps.push_back(text("converted to ", colour_names[layout.channels]));
  }
  if (picture.height() != layout.height || picture.width() != layout.width) {
    steps.push_back(text("resized to ", layout.width, "x", layout.height, " (",
                         resampling_names[static_cast<std::size_t>(resampling)], ")"));
  }
  if (layout.is_channels_first) steps.emplace_back("channels first");
}

}  // namespace

PictureLayout picture_layout(const Picture& picture, const TensorInfo& input) {
  const Sizes declared = input.shape.value_or(Sizes(4, free_size));
  const std::optional<PictureLayout> layout = layout_of(picture, declared);
  if (!layout) {
    fail("a ", picture.width(), "x", picture.height(), " picture cannot feed input \"", input.name,
         "\", whose shape is ", declared,
         " (-1 is free); it needs a height, a width and 1, 3 or 4 "
         "channels, or one value for each pixel");
  }
  check_picture_size(layout->height, layout->width);
  return *layout;
}

PictureInput picture_to_input(const Picture& picture, const TensorInfo& input,
                              const Normalization& normalization, Resampling resampling,
                              std::optional<Background> background) {
  const PictureLayout layout = picture_layout(picture, input);
  std::vector<std::string> steps{
      text(picture.width(), "x", picture.height(), " ", colour_names[picture.channels()],
           picture.was_reoriented ? " (turned as its EXIF orientation asks)" : "")};
  const Tensor pixels = resized(with_colours(picture, layout.channels, background, steps),
                                layout.height, layout.width, resampling);
  add_geometry_steps(picture, layout, resampling, steps);

  const bool is_16_bit = picture.pixels.dtype() == DType::uint16;
  const bool narrows = is_16_bit && input.dtype != DType::uint16;
  if (narrows) steps.emplace_back("16 bits scaled to 0..255");
  if (normalization.is_bgr && layout.channels >= 3) steps.emplace_back("RGB to BGR");
  const std::string formula = formula_of(normalization);
  steps.push_back(formula == "x" ? text("values left at 0..", is_16_bit && !narrows ? 65535 : 255)
                                 : formula);

  // An integer input is left to the session, which refuses values that it would have to change.
  const Tensor values =
      normalized(pixels, layout, narrows ? 257 : 1, is_integer(input.dtype), normalization);
  return {is_float(input.dtype) ? values.cast(input.dtype) : values, std::move(steps)};
}

}  // namespace netlift::io
