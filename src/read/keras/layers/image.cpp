#include "read/keras/layers/image.h"

#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

using Method = ops::Resize::Method;

// A batch of images or a single image, with channels last, and the size that it is to be given.
struct SizedImages {
  Wire images;
  std::int64_t height;
  std::int64_t width;

  Wire own_height() const { return size_of(images, -3); }
  Wire own_width() const { return size_of(images, -2); }
  // The height that gives the target's aspect ratio at the current width, and the reverse.
  Wire height_for_ratio() const { return own_width() * double(height) / double(width); }
  Wire width_for_ratio() const { return own_height() * double(width) / double(height); }

  // The same, but no larger than the images and at least 1.
  Wire crop_height() const { return maximum(minimum(height_for_ratio(), own_height()), 1); }
  Wire crop_width() const { return maximum(minimum(width_for_ratio(), own_width()), 1); }
  Wire cropped_to_ratio() const { return centre(crop_height(), crop_width()); }

  Wire centre(Wire rows, Wire columns) const {
    const Wire top = (own_height() - rows) / 2;
    const Wire left = (own_width() - columns) / 2;
    return slice(slice(images, -3, top, top + rows), -2, left, left + columns);
  }

  Wire resized(Wire part, std::string_view method, bool antialias = false) const {
    if (part.shape()[-3] == height && part.shape()[-2] == width && method == "bilinear")
      return part;
    const Axes axes{part.rank() - 3, part.rank() - 2};
    return emit(resize_operator(method, antialias, axes), {part, part.integers({height, width})});
  }
};

Wire padded_to_ratio(const SizedImages& sized, double fill) {
  const Wire rows =
      (maximum(sized.height_for_ratio(), sized.own_height()) - sized.own_height()) / 2;
  const Wire columns =
      (maximum(sized.width_for_ratio(), sized.own_width()) - sized.own_width()) / 2;
  const Wire x = sized.images;
  const Wire margins = size_list(x, {x.integers(Sizes(x.rank() - 3, 0)), rows, columns, 0});
  return emit(ops::Pad{}, {x, stack({margins, margins}, 1), x.scalar(fill)});
}

SizedImages with_target_size(const DataFormat& format, Wire x, std::int64_t height,
                             std::int64_t width) {
  return {format.to_channels_last(x, x.rank() == 3 ? 0 : 1), height, width};
}

SizedImages with_target_size(LayerCall& call, const DataFormat& format) {
  return with_target_size(format, call.input(), call.settings.count("height"),
                          call.settings.count("width"));
}

KerasTensors resizing(LayerCall& call) {
  const Wire x = call.input();
  const Wire y =
      resize_images(call, x, call.settings.count("height"), call.settings.count("width"));
  // Under `predict` on TensorFlow, the default backend, Keras converts pictures to floats first.
  const DType given = call.inputs[0].value.dtype();
  const std::string& backend = call.dialect().backend;
  if (is_integer(given) && call.major_version() == 3 && !backend.empty() &&
      backend != "tensorflow") {
    not_supported("resizing integers is supported only as the TensorFlow backend does it");
  }
  return y;
}

// An image that is smaller than the crop along either axis is cropped to the aspect ratio and
// enlarged.
KerasTensors center_crop(LayerCall& call) {
  call.settings.ignore("bounding_box_format");
  const DataFormat format(call, 2);
  const SizedImages sized = with_target_size(call, format);
  const Wire height = sized.images.integers({sized.height});
  const Wire width = sized.images.integers({sized.width});
  const Wire fits = (height <= sized.own_height()) & (width <= sized.own_width());
  const Wire part = sized.centre(select(fits, height, sized.crop_height()),
                                 select(fits, width, sized.crop_width()));
  return format.from_channels_last(sized.resized(part, "bilinear"));
}

// Augmentation layers are random in training, and take training=None to mean True.
void require_inference(const LayerCall& call) {
  if (call.is_training(true))
    not_supported("it is called with training=True, so its result is random");
}

// An augmentation does nothing at inference, whatever its settings.
KerasTensors augmentation(LayerCall& call) {
  require_inference(call);
  for (const auto& [key, value] : call.layer.config.members()) call.settings.take(key);
  return call.input();
}

// Equalization and Solarization ignored `training` before 3.8.
KerasTensors augmentation_since_3_8(LayerCall& call) {
  if (!call.dialect().is_since({3, 8}))
    not_supported("before Keras 3.8 it alters pictures at inference too");
  return augmentation(call);
}

KerasTensors random_crop(LayerCall& call) {
  // From 3.8 the image is returned uncropped, whatever output shape the layer declares.
  if (call.dialect().is_since({3, 8})) return augmentation(call);
  require_inference(call);
  call.settings.ignore("bounding_box_format");
  const DataFormat format(call, 2);
  const SizedImages sized = with_target_size(call, format);
  const Shape shape = sized.images.shape();
  const bool keeps_size = shape[-3] == sized.height && shape[-2] == sized.width;
  if (!keeps_size && (call.major_version() == 3 || !call.dialect().is_since({2, 7}))) {
    not_supported("the crop that this release of Keras takes at inference is not supported");
  }
  return format.from_channels_last(sized.resized(sized.cropped_to_ratio(), "bilinear"));
}

KerasTensors up_sampling(LayerCall& call) {
  const DataFormat format(call, spatial_rank(call));
  const Sizes factors = call.settings.counts("size", format.rank(), 2);
  const std::string method = call.settings.string("interpolation", "nearest");
  const Wire x =
      format.to_channels_last(method == "nearest" ? call.autocast_input() : call.input());
  const Wire sizes = sizes_of(x, 1, format.rank() + 1) * x.integers(factors);
  ops::Resize op = resize_operator(method, false, axis_range(1, format.rank() + 1));
  if (method != "nearest" && call.dialect().is_standalone()) {
    if (!call.dialect().runs_on("tensorflow"))
      not_supported("it is supported only as the TensorFlow backend interpolates");
    // Standalone Keras aligns the first output pixel with the first input pixel, where later
    // releases use half-pixel centres.
    op.grid = ops::Resize::Grid::asymmetric;
  }
  const Wire y = format.from_channels_last(emit(op, {x, sizes}));
  // Keras 3 casts the result back to the input's integer dtype, and from 3.6 it rounds first.
  const DType given = call.autocast_input().dtype();
  if (call.major_version() < 3 || !is_integer(given) || y.dtype() == given) return y;
  return call.dialect().is_since({3, 6}) ? saturating_cast(round(y), given) : cast(y, given);
}

}  // namespace

ops::Resize resize_operator(std::string_view method, bool antialias, Axes axes) {
  ops::Resize op{.axes = std::move(axes),
                 .method = choose<Method>("interpolation", method,
                                          {{"nearest", Method::nearest},
                                           {"bilinear", Method::linear},
                                           {"bicubic", Method::cubic},
                                           {"area", Method::area},
                                           {"lanczos3", Method::lanczos3},
                                           {"lanczos5", Method::lanczos5},
                                           {"gaussian", Method::gaussian},
                                           {"mitchellcubic", Method::mitchell}})};
  if (op.method == Method::nearest || op.method == Method::area) return op;
  op.antialias = antialias;
  op.drops_outside = antialias || op.method != Method::linear;
  // TensorFlow's ResizeBicubic looks its weights up in a table of 1,024 steps. ScaleAndTranslate,
  // which it uses for antialiasing, computes them exactly.
  if (op.method == Method::cubic && !antialias) op.table_steps = 1024;
  return op;
}

Wire resize_images(LayerCall& call, Wire images, std::int64_t height, std::int64_t width) {
  LayerSettings& settings = call.settings;
  settings.ignore("bounding_box_format");
  const DataFormat format(call, 2);
  const SizedImages sized = with_target_size(format, images, height, width);
  const bool crops = settings.flag("crop_to_aspect_ratio");
  const bool pads = settings.flag("pad_to_aspect_ratio");
  const double fill = settings.number("fill_value", 0);
  settings.choice("fill_mode", {"constant"});
  const Wire part = crops  ? sized.cropped_to_ratio()
                    : pads ? padded_to_ratio(sized, fill)
                           : sized.images;
  return format.from_channels_last(sized.resized(part, settings.string("interpolation", "bilinear"),
                                                 settings.flag("antialias")));
}

LayerEntries image_layers() {
  return {
      {"CenterCrop", center_crop},
      {"RandomCrop", random_crop},
      {"Resizing", resizing},
      {"UpSampling#D", up_sampling},
      {"Equalization Solarization", augmentation_since_3_8},
      {"AugMix CutMix MaxNumBoundingBoxes MixUp Mosaic RandAugment RandomBrightness "
       "RandomColorDegeneration RandomColorJitter RandomContrast RandomElasticTransform "
       "RandomErasing RandomFlip RandomGaussianBlur RandomGrayscale RandomHeight RandomHue "
       "RandomInvert RandomPerspective RandomPosterization RandomRotation RandomSaturation "
       "RandomSharpness RandomShear RandomTranslation RandomWidth RandomZoom",
       augmentation},
  };
}

}  // namespace netlift::keras
