#include "read/keras/layers/image.h"

#include "read/keras/functions/formulas.h"
#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

using Method = ops::Resize::Method;

// A batch of images or a single one, channels last, and the size that it is to have.
struct Frame {
  Wire images;
  std::int64_t height;
  std::int64_t width;

  Wire own_height() const { return size_of(images, -3); }
  Wire own_width() const { return size_of(images, -2); }
  // Its height and width if the other were kept and the aspect ratio were the wanted one.
  Wire height_for_ratio() const { return own_width() * double(height) / double(width); }
  Wire width_for_ratio() const { return own_height() * double(width) / double(height); }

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

Wire at_most(Wire size, Wire limit) { return maximum(minimum(size, limit), size.scalar(1)); }

Wire cropped_to_ratio(const Frame& frame) {
  return frame.centre(at_most(frame.height_for_ratio(), frame.own_height()),
                      at_most(frame.width_for_ratio(), frame.own_width()));
}

Wire padded_to_ratio(const Frame& frame, double fill) {
  const Wire rows =
      (maximum(frame.height_for_ratio(), frame.own_height()) - frame.own_height()) / 2;
  const Wire columns =
      (maximum(frame.width_for_ratio(), frame.own_width()) - frame.own_width()) / 2;
  const Wire x = frame.images;
  const Wire margins = size_list(x, {x.integers(Sizes(x.rank() - 3, 0)), rows, columns, 0});
  return emit(ops::Pad{}, {x, stack({margins, margins}, 1), x.scalar(fill)});
}

Frame frame_of(const Layout& layout, Wire x, std::int64_t height, std::int64_t width) {
  return {layout.to_channels_last(x, x.rank() == 3 ? 0 : 1), height, width};
}

Frame frame_of(Call& call, const Layout& layout) {
  return frame_of(layout, call.input(), call.settings.count("height"),
                  call.settings.count("width"));
}

Flows resizing(Call& call) {
  const Wire x = call.input();
  const Wire y =
      resize_images(call, x, call.settings.count("height"), call.settings.count("width"));
  // Under `predict` on TensorFlow, the default backend, Keras converts pictures to floats first.
  const DType given = call.inputs[0].value.dtype();
  const std::string& backend = call.dialect().backend;
  if (is_integer(given) && call.generation() == 3 && !backend.empty() && backend != "tensorflow") {
    not_supported("resizing integers is supported only as the TensorFlow backend does it");
  }
  return y;
}

// An image that is too small in either direction is cut to the ratio and enlarged.
Flows center_crop(Call& call) {
  call.settings.ignore({"bounding_box_format"});
  const Layout layout(call, 2);
  const Frame frame = frame_of(call, layout);
  const Wire height = frame.images.integers({frame.height});
  const Wire width = frame.images.integers({frame.width});
  const Wire fits = both(compare(Relation::less_equal, height, frame.own_height()),
                         compare(Relation::less_equal, width, frame.own_width()));
  const Wire part =
      frame.centre(select(fits, height, at_most(frame.height_for_ratio(), frame.own_height())),
                   select(fits, width, at_most(frame.width_for_ratio(), frame.own_width())));
  return layout.from_channels_last(frame.resized(part, "bilinear"));
}

// A layer that alters pictures in training is random there, and is so unless it is told otherwise.
void require_inference(const Call& call) {
  if (call.is_training(true))
    not_supported("it is called with training=True, so its result is random");
}

// An augmentation does nothing at inference, whatever its settings.
Flows augmentation(Call& call) {
  require_inference(call);
  for (const auto& [key, value] : call.layer.config.members()) call.settings.ignore({key});
  return call.input();
}

// These two did not look at `training` at first.
Flows later_augmentation(Call& call) {
  if (!call.dialect().is_since({3, 8}))
    not_supported("before Keras 3.8 it alters pictures at inference too");
  return augmentation(call);
}

Flows random_crop(Call& call) {
  // From 3.8 the picture comes back whole, whatever shape the layer declares.
  if (call.dialect().is_since({3, 8})) return augmentation(call);
  require_inference(call);
  call.settings.ignore({"bounding_box_format"});
  const Layout layout(call, 2);
  const Frame frame = frame_of(call, layout);
  const Shape shape = frame.images.shape();
  const bool keeps_size = shape[-3] == frame.height && shape[-2] == frame.width;
  if (!keeps_size && (call.generation() == 3 || !call.dialect().is_since({2, 7}))) {
    not_supported("the crop that this release of Keras takes at inference is not supported");
  }
  return layout.from_channels_last(frame.resized(cropped_to_ratio(frame), "bilinear"));
}

Flows up_sampling(Call& call) {
  const Layout layout(call, spatial_rank(call));
  const Sizes factors = call.settings.counts("size", layout.rank(), 2);
  const std::string method = call.settings.string("interpolation", "nearest");
  const Wire x = layout.to_channels_last(method == "nearest" ? call.moved_input() : call.input());
  const Wire sizes = sizes_of(x, 1, layout.rank() + 1) * x.integers(factors);
  ops::Resize op = resize_operator(method, false, axis_range(1, layout.rank() + 1));
  if (method != "nearest" && call.dialect().is_standalone()) {
    if (!call.dialect().runs_on("tensorflow"))
      not_supported("it is supported only as the TensorFlow backend interpolates");
    // Standalone Keras puts the first output on the first input, and not their corners on each
    // other.
    op.grid = ops::Resize::Grid::asymmetric;
  }
  const Wire y = layout.from_channels_last(emit(op, {x, sizes}));
  // Keras 3 gives back the integers' dtype, and from 3.6 it rounds.
  const DType given = call.moved_input().dtype();
  if (call.generation() < 3 || !is_integer(given) || y.dtype() == given) return y;
  return call.dialect().is_since({3, 6}) ? functions::saturated(functions::round(y), given)
                                         : cast(y, given);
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
  // ResizeBicubic reads its weights from a table; ScaleAndTranslate, which antialiases, does not.
  if (op.method == Method::cubic && !antialias) op.table_steps = 1024;
  return op;
}

Wire resize_images(Call& call, Wire images, std::int64_t height, std::int64_t width) {
  Settings& settings = call.settings;
  settings.ignore({"bounding_box_format"});
  const Layout layout(call, 2);
  const Frame frame = frame_of(layout, images, height, width);
  const bool crops = settings.flag("crop_to_aspect_ratio", false);
  const bool pads = settings.flag("pad_to_aspect_ratio", false);
  const double fill = settings.number("fill_value", 0);
  choose<bool>("fill_mode", settings.string("fill_mode", "constant"), {{"constant", true}});
  const Wire part = crops  ? cropped_to_ratio(frame)
                    : pads ? padded_to_ratio(frame, fill)
                           : frame.images;
  return layout.from_channels_last(frame.resized(part, settings.string("interpolation", "bilinear"),
                                                 settings.flag("antialias", false)));
}

LayerTable image_layers() {
  LayerTable table{{"CenterCrop", center_crop},
                   {"RandomCrop", random_crop},
                   {"Resizing", resizing},
                   {"Equalization", later_augmentation},
                   {"Solarization", later_augmentation},
                   {"UpSampling#D", up_sampling}};
  // clang-format off
  for (const char* name : {
           "AugMix", "CutMix", "MaxNumBoundingBoxes", "MixUp", "Mosaic", "RandAugment", "RandomBrightness",
           "RandomColorDegeneration", "RandomColorJitter", "RandomContrast",
           "RandomElasticTransform", "RandomErasing", "RandomFlip", "RandomGaussianBlur",
           "RandomGrayscale", "RandomHeight", "RandomHue", "RandomInvert", "RandomPerspective",
           "RandomPosterization", "RandomRotation", "RandomSaturation", "RandomSharpness",
           "RandomShear", "RandomTranslation", "RandomWidth", "RandomZoom"}) {
    table.emplace_back(name, augmentation);
  }
  // clang-format on
  return table;
}

}  // namespace netlift::keras
