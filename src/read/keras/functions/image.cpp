// Resizing, padding, cropping, filtering and comparing images.

#include "read/keras/layers/image.h"

#include <array>
#include <cmath>
#include <numbers>

#include "ops/conv.h"
#include "read/keras/functions/arguments.h"
#include "read/keras/functions/image_batch.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

Wire resized(Arguments& in, Wire size, ops::Resize op) {
  Wire x = in.x();
  op.axes = {x.rank() - 3, x.rank() - 2};
  if (op.method != ops::Resize::Method::nearest) x = in.result_in(DType::float32, x);
  return emit(op, {x, size});
}

Wire size_given(Arguments& in) { return size_list(in.x(), in.sizes(in.get(1, "size"))); }

Wire image_size(Wire x) { return sizes_of(x, x.rank() - 3, x.rank() - 1); }

// Keras returns the input's dtype. Before 3.6 it cast integer pixels without rounding or clipping.
KerasTensors keras_resize(Arguments& in) {
  const Sizes size = in.settings.counts("size", 2);
  const Wire x = in.x();
  if (is_float(x.dtype())) return resize_images(in.call, x, size[0], size[1]);
  if (in.word("interpolation", "bilinear") == "nearest")
    return resize_images(in.call, x, size[0], size[1]);
  const Wire y = resize_images(in.call, cast(x, DType::float32), size[0], size[1]);
  return in.changed_in({3, 6}, cast(y, x.dtype()), saturating_cast(round(y), x.dtype()));
}

KerasTensors tensorflow_resize(Arguments& in) {
  if (!in.settings["function"].is("image.resize")) not_supported("TensorFlow 1's is not supported");
  Wire size = size_given(in);
  if (in.settings.flag("preserve_aspect_ratio")) {
    const Wire own = cast(image_size(in.x()), DType::float32);
    size = int64(round(own * reduce(Reduction::min, cast(size, DType::float32) / own, {0})));
  }
  return resized(
      in, size,
      resize_operator(in.string("method", "bilinear"), in.settings.flag("antialias"), {}));
}

// TensorFlow's resize nodes, which by default sample as TensorFlow 1 did, without half-pixel
// centres.
FunctionBuilder resize_node(std::string_view method) {
  return [=](Arguments& in) {
    using Grid = ops::Resize::Grid;
    ops::Resize op = resize_operator(method, false, {});
    const bool aligns_corners = in.settings.flag("align_corners");
    if (!in.settings.flag("half_pixel_centers")) {
      op.grid = aligns_corners ? Grid::align_corners : Grid::asymmetric;
      if (!aligns_corners) op.rounding = ops::Resize::Rounding::down;
    }
    return resized(in, size_given(in), op);
  };
}

// Pads or crops x to `length` along an axis. Element i moves to i + shift, and zeros fill the rest.
Wire pad_or_crop(Wire x, std::int64_t axis, Wire shift, Wire length) {
  const int at = resolve_axis(axis, x.rank());
  const Wire amounts = size_list(
      x, {x.integers(Sizes(2 * std::size_t(at))), shift, length - shift - length_of(x, at),
          x.integers(Sizes(2 * std::size_t(x.rank() - at - 1)))});
  return emit(ops::Pad{}, {x, reshape(amounts, {x.rank(), 2})});
}

// Pads (`sign` 1) or crops (`sign` -1) images. For each axis the call gives two of three values:
// the amount before, the amount after and the target size.
FunctionBuilder pad_or_crop_images(std::string_view suffix, double sign) {
  return [=](Arguments& in) {
    Wire x = in.x();
    std::int64_t axis = in.is_channels_first() ? -2 : -3;
    for (const auto& [start, end, extent] :
         {std::array{"top", "bottom", "height"}, std::array{"left", "right", "width"}}) {
      const Json before = in.named(text(start, suffix, " offset_", extent));
      const Json after = in.settings[text(end, suffix)];
      const Json target = in.settings[text("target_", extent)];
      const auto number = [&](Json given) { return in.tensor(given, DType::int64); };
      const Wire own = length_of(x, axis);
      const Wire length = target ? number(target) : own + sign * (number(before) + number(after));
      const Wire shift = before ? sign * number(before) : length - own - sign * number(after);
      x = pad_or_crop(x, axis++, shift, length);
    }
    return x;
  };
}

KerasTensors crop_or_pad(Arguments& in) {
  Wire x = in.x();
  for (const auto& [axis, key] : {std::pair{-3, "target_height"}, std::pair{-2, "target_width"}}) {
    const Wire length = in.tensor(in.settings[key], DType::int64);
    x = pad_or_crop(x, axis, (length - length_of(x, axis)) / 2, length);
  }
  return x;
}

KerasTensors central_crop(Arguments& in) {
  Wire x = in.x();
  const double fraction = in.settings.number("central_fraction", 1);
  for (const std::int64_t axis : {-3, -2}) {
    const Wire own = cast(length_of(x, axis), DType::float64);
    const Wire margin = int64((own - own * fraction) / 2);
    x = pad_or_crop(x, axis, -margin, length_of(x, axis) - margin * 2);
  }
  return x;
}

// The correlation of each channel with the outer product of two vectors.
Wire separable_filter(Wire images, Wire down, Wire across,
                      ops::Padding padding = ops::Padding::given) {
  const std::int64_t channels = images.shape()[-1].number();
  const Wire kernel = unsqueeze(unsqueeze(down, {1}) * across, {2, 3});
  return emit(ops::Conv{{.padding = padding}, channels},
              {images, expand(cast(kernel, images.dtype()), {channels})});
}

Wire gaussian(Wire like, std::int64_t size, double sigma) {
  const Wire offsets = cast(arange(like.integers({size})), DType::float64) - double(size - 1) / 2;
  const Wire weights = exp(square(offsets / sigma) * -0.5);
  return weights / sum(weights, {0});
}

KerasTensors gaussian_blur(Arguments& in) {
  const ImageBatch batch(in, in.floats());
  const Wire x = batch.images;
  const Sizes size = in.settings.counts("kernel_size", 2, 3);
  const Json sigma = in.settings["sigma"];
  Wire down = gaussian(x, size[0], sigma.at(0).number());
  Wire across = gaussian(x, size[1], sigma.at(1).number());
  const bool is_round = size[0] == size[1] && sigma.at(0).number() == sigma.at(1).number();
  if (!is_round && in.is_keras_before({3, 16})) {
    // Earlier releases took each pair as (width, height), and then reshaped the kernel as (height,
    // width).
    require(size[0] == size[1], "before Keras 3.16 its kernel must be square");
    std::swap(down, across);
  }
  return batch.restored(separable_filter(x, down, across, ops::Padding::same));
}

// The vertical and horizontal gradients, on a new last axis.
KerasTensors sobel_edges(Arguments& in) {
  const Wire x =
      pad(ImageBatch(in, in.floats()).images, {0, 1, 1, 0}, {0, 1, 1, 0}, ops::Pad::Mode::reflect);
  const Wire slope = x.integers({-1, 0, 1});
  const Wire smoothing = x.integers({1, 2, 1});
  const Wire y =
      stack({separable_filter(x, slope, smoothing), separable_filter(x, smoothing, slope)}, -1);
  return in.is_channels_first() ? move_axis(y, 3, 1) : y;
}

KerasTensors structural_similarity(Arguments& in) {
  require(is_float(in.x().dtype()), "only floats are supported");
  const Wire a = ImageBatch(in, in.x()).images;
  const Wire b = ImageBatch(in, in.floats(in.tensor(in.get(1, "image2 img2")))).images;
  const Wire window =
      gaussian(a, in.settings.count("filter_size", 11), in.settings.number("filter_sigma", 1.5));
  const auto local_mean = [&](Wire x) { return separable_filter(x, window, window); };
  const auto stabilizer = [&](const char* key, double fallback) {
    return std::pow(in.settings.number(key, fallback) * in.settings.number("max_val", 1), 2);
  };
  const Wire mean_a = local_mean(a);
  const Wire mean_b = local_mean(b);
  const Wire products = 2 * mean_a * mean_b;
  const Wire squares = square(mean_a) + square(mean_b);
  const Wire brightness = (products + stabilizer("k1", 0.01)) / (squares + stabilizer("k1", 0.01));
  const Wire structure = (2 * local_mean(a * b) - products + stabilizer("k2", 0.03)) /
                         (local_mean(square(a) + square(b)) - squares + stabilizer("k2", 0.03));
  const Wire y = mean(brightness * structure, {1, 2, 3});
  return in.x().rank() == 3 ? squeeze(y, {0}) : y;
}

// Keras gives one figure for the whole batch, and TensorFlow one for each image.
KerasTensors peak_signal_to_noise(Arguments& in) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  require(is_float(a.dtype()), "only floats are supported");
  const Wire error =
      mean(square(a - b), in.is_keras() ? axis_range(0, a.rank()) : Axes{-3, -2, -1});
  return (20 * log(in.tensor(in.settings["max_val"], a.dtype())) - 10 * log(error)) /
         std::numbers::ln10;
}

}  // namespace

FunctionEntries image_functions() {
  return {
      {"Resize", keras_resize},
      {"tf.image.resize", tensorflow_resize},
      {"op.ResizeBilinear", resize_node("bilinear")},
      {"op.ResizeNearestNeighbor", resize_node("nearest")},
      {"PadImages tf.image.pad_to_bounding_box", pad_or_crop_images("_padding", 1)},
      {"CropImages tf.image.crop_to_bounding_box", pad_or_crop_images("_cropping", -1)},
      {"tf.image.resize_with_crop_or_pad", crop_or_pad},
      {"tf.image.central_crop", central_crop},
      {"GaussianBlur", gaussian_blur},
      {"SobelEdges", sobel_edges},
      {"SSIM tf.image.ssim", structural_similarity},
      {"PSNR tf.image.psnr", peak_signal_to_noise},
  };
}

}  // namespace netlift::keras::functions
