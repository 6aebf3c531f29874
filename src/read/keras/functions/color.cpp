// Colour spaces, and changes to the values of pixels.

#include "compose/color.h"

#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

using ColorFormula = std::function<Wire(Wire pixels)>;

// Applies a formula that expects the channels on the last axis.
FunctionBuilder of_pixels(const ColorFormula& formula) {
  return [=](Arguments& in) {
    const std::int64_t axis = in.is_channels_first() ? -3 : -1;
    return move_axis(formula(move_axis(in.x(), axis, -1)), -1, axis);
  };
}

Wire mix_channels(Wire pixels, const std::vector<double>& weights) {
  const Tensor matrix = Tensor::copy_of<double>({3, std::ssize(weights) / 3}, weights);
  return matmul(pixels, cast(pixels.constant(matrix), pixels.dtype()));
}

ColorFormula channel_mix(const std::vector<double>& weights) {
  return [=](Wire pixels) { return mix_channels(pixels, weights); };
}

Wire luminance(Wire pixels) { return mix_channels(pixels, {0.2989, 0.5870, 0.1140}); }

// For integer pixels, Keras truncates the result.
Wire to_grayscale(Wire pixels) {
  if (pixels.shape()[-1] == 1) return pixels;
  return cast(luminance(is_float(pixels.dtype()) ? pixels : cast(pixels, DType::float32)),
              pixels.dtype());
}

// `tf.image.convert_image_dtype`: float pixels range from 0 to 1, and integer pixels up to their
// dtype's maximum.
Wire convert_pixels(Wire x, DType dtype, bool saturates) {
  if (x.dtype() == dtype || (is_float(x.dtype()) && is_float(dtype))) return cast(x, dtype);
  if (is_float(dtype))
    return half_as_float32(cast(x, dtype)).value * (1 / finite_range(x.dtype()).second);
  require(is_float(x.dtype()), "converting between two integer dtypes is not supported");
  const Wire scaled = x * (finite_range(dtype).second + 0.5);
  return saturates ? saturating_cast(scaled, dtype) : cast(scaled, dtype);
}

KerasTensors convert_dtype(Arguments& in) {
  return convert_pixels(in.x(), in.dtype(in.settings["dtype"], in.x().dtype()),
                        in.settings.flag("saturate"));
}

// TensorFlow converts an integer image to floats, adjusts it, and converts it back.
FunctionBuilder adjustment(const std::function<Wire(Arguments& in, Wire pixels)>& formula) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    const Wire floats = is_float(x.dtype()) ? x : convert_pixels(x, DType::float32, false);
    return convert_pixels(formula(in, floats), x.dtype(), true);
  };
}

FunctionBuilder adjustment_by(std::string_view key, Wire (*adjust)(Wire pixels, Wire amount)) {
  return adjustment(
      [=](Arguments& in, Wire x) { return adjust(x, in.tensor(in.settings[key], x.dtype())); });
}

Wire gamma_corrected(Arguments& in, Wire x) {
  return in.tensor_or(in.settings["gain"], 1, x) *
         power(x, in.tensor_or(in.settings["gamma"], 1, x));
}

}  // namespace

FunctionEntries color_functions() {
  return {
      {"RGBToGrayscale", of_pixels(to_grayscale)},
      {"tf.image.rgb_to_grayscale", adjustment([](Arguments&, Wire x) { return luminance(x); })},
      {"tf.image.grayscale_to_rgb", of_pixels([](Wire x) {
         return concat({x, x, x}, -1);
       })},
      {"RGBToHSV tf.image.rgb_to_hsv op.RGBToHSV", of_pixels(rgb_to_hsv)},
      {"HSVToRGB tf.image.hsv_to_rgb op.HSVToRGB", of_pixels(hsv_to_rgb)},
      {"tf.image.rgb_to_yuv",
       of_pixels(channel_mix({0.299, -0.14714119, 0.61497538, 0.587, -0.28886916, -0.51496512,
                              0.114, 0.43601035, -0.10001026}))},
      {"tf.image.yuv_to_rgb",
       of_pixels(channel_mix({1, 1, 1, 0, -0.394642334, 2.03206185, 1.13988303, -0.58062185, 0}))},
      {"tf.image.convert_image_dtype", convert_dtype},
      {"tf.image.adjust_brightness",
       adjustment_by("delta", [](Wire x, Wire delta) { return x + delta; })},
      {"tf.image.adjust_contrast", adjustment_by("contrast_factor", adjust_contrast)},
      {"tf.image.adjust_hue", adjustment_by("delta", adjust_hue)},
      {"tf.image.adjust_saturation", adjustment_by("saturation_factor", adjust_saturation)},
      {"tf.image.adjust_gamma", adjustment(gamma_corrected)},
  };
}

}  // namespace netlift::keras::functions
