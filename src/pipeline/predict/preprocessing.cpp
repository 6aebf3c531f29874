#include "pipeline/predict/preprocessing.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "base/error_context.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "graph/trained_metadata.h"
#include "model/pixel_scaling.h"
#include "pipeline/common/shapes.h"
#include "pipeline/predict/options.h"

namespace netlift::pipeline {
namespace {

// A guess at a preset. It is only suggested in a refusal, and never applied.
struct LikelyPreset {
  std::string name;
  // What the guess is based on, such as "its layers".
  std::string evidence;
};

struct PresetClue {
  std::string_view part_of_name;
  std::string_view preset;
};

// Layers that only one family of keras.applications has. The first match wins.
constexpr auto keras_layer_clues = std::to_array<PresetClue>({
    {"conv2block1preactbn", "resnet_v2"},
    {"conv2block1concat", "densenet"},
    {"conv2block13conv", "resnet"},
    {"block2sepconv1", "xception"},
    {"block3conv4", "vgg19"},
    {"block3conv3", "vgg16"},
    {"block351conv", "inception_resnet_v2"},
    {"mixed0", "inception_v3"},
    {"expandedconv", "mobilenet_v2"},
    {"convpw1relu", "mobilenet"},
    {"reductionconv1stem1", "nasnet"},
});

// These hold for TensorFlow's and Keras's models. PyTorch's have the same names, and other presets.
constexpr auto family_clues = std::to_array<PresetClue>({
    {"inceptionresnet", "inception_resnet_v2"},
    {"inception", "inception_v3"},
    {"xception", "xception"},
    {"mobilenetv2", "mobilenet_v2"},
    {"mobilenet", "mobilenet"},
    {"nasnet", "nasnet"},
    {"densenet", "densenet"},
    {"vgg19", "vgg19"},
    {"vgg", "vgg16"},
    {"resnetv2", "resnet_v2"},
    {"resnet50v2", "resnet_v2"},
    {"resnet101v2", "resnet_v2"},
    {"resnet152v2", "resnet_v2"},
    {"resnet", "resnet"},
});

constexpr auto any_layout_clues = std::to_array<PresetClue>({{"yolo", "unit"}, {"caffe", "caffe"}});

std::optional<std::string> preset_among(std::span<const PresetClue> clues,
                                        const std::string& names) {
  const auto found = std::ranges::find_if(
      clues, [&](const PresetClue& clue) { return names.find(clue.part_of_name) != names.npos; });
  return found != clues.end() ? std::optional(std::string(found->preset)) : std::nullopt;
}

// The preset with which a model like this one is most often trained.
LikelyPreset likely_preset(const Model& model, const TensorInfo& input) {
  const std::vector<std::int64_t> shape = input.shape.value_or(std::vector<std::int64_t>{3});
  // The other presets are ImageNet's, whose pictures have colour.
  if (std::ranges::count(shape, 3) == 0) return {"unit", "its input's shape"};

  const std::string own_name = io::canonical_name(model.name());
  std::string layers;
  for (const Layer& layer : model.layers()) layers += io::canonical_name(layer.name) + ' ';
  if (const auto preset = preset_among(keras_layer_clues, layers)) return {*preset, "its layers"};
  if (const auto preset = preset_among(any_layout_clues, own_name)) return {*preset, "its name"};
  if (lower_case(model.format() + model.saved_with()).find("caffe") != std::string::npos) {
    return {"caffe", "its format"};
  }
  const bool is_channels_first = shape.size() >= 3 && shape.end()[-3] == 3 && shape.back() != 3;
  if (is_channels_first && model.format() != "keras") {
    const std::int64_t height = shape.end()[-2];
    // PaddleOCR's recognisers take wide strips of these heights, scaled to -1..1.
    const bool takes_lines_of_text =
        (height == 32 || height == 48) && (shape.back() == free_size || shape.back() > 2 * height);
    return {takes_lines_of_text ? "tf" : "torch", "its format and layout"};
  }
  if (const auto preset = preset_among(family_clues, own_name)) return {*preset, "its name"};
  if (const auto preset = preset_among(family_clues, layers)) return {*preset, "its layers"};
  return {"unit", "its format and layout"};
}

constexpr const char* in_graph_key = "netlift.scaling_in_graph";

// An option is stored as the text that PredictOptions::set takes, under its own name.
std::string key_of_option(std::string_view name) { return text("netlift.", name); }

PredictOptions stored_options(const Model& model, std::initializer_list<std::string_view> names) {
  PredictOptions options;
  for (const std::string_view name : names) {
    const std::string value = stored_entry(model, key_of_option(name));
    with_context(ErrorKind::bad_model, text(model.name(), ": ", key_of_option(name)),
                 [&] { options.set(name, value); });
  }
  return options;
}

// ONNX's standard allows these keys and their values in any letter case.
std::string onnx_image_entry(const Model& model, std::string_view key) {
  for (const auto& [name, value] : model.metadata()) {
    if (lower_case(name) == key) return lower_case(value);
  }
  return "";
}

std::optional<io::Normalization> onnx_image_normalization(const Model& model) {
  const std::string range = onnx_image_entry(model, "image.nominalpixelrange");
  const bool is_bgr = onnx_image_entry(model, "image.bitmappixelformat").starts_with("bgr");
  if (range == "normalized_0_1") return {{{0}, {1 / 255.0}, is_bgr}};
  if (range == "normalized_1_1") return {{{127.5}, {1 / 127.5}, is_bgr}};
  // Windows ML, for which these entries were made, gives pixels of 0 to 255 if no range is named.
  if (range == "nominalrange_0_255" || (range.empty() && is_bgr)) return {{{0}, {1}, is_bgr}};
  return std::nullopt;
}

// True for an inner tensor, even if it has been made an input.
bool is_computed_in_file(const Model& model, const std::string& tensor) {
  return std::ranges::any_of(model.layers(), [&](const Layer& layer) {
    return !layer.inputs.empty() && std::ranges::count(layer.inputs, tensor) == 0 &&
           std::ranges::count(layer.outputs, tensor, &TensorInfo::name) > 0;
  });
}

bool is_named_for_bgr(const TensorInfo& input) {
  return lower_case(input.name).find("bgr") != std::string::npos;
}

std::string scaling_advice(const Model& model, const TensorInfo& input, PixelScaling found) {
  if (input.dtype == DType::int8) return "As it takes int8, try " + option("mean", "128");
  if (found == PixelScaling::inside_for_bgr) {
    return "Its first step subtracts the means of blue, green and red, so try " + option("bgr");
  }
  if (is_named_for_bgr(input))
    return "Its name says that blue comes first, so try " + option("bgr");
  if (found == PixelScaling::after_unit) {
    return "Its first steps suit values of 0 to 1, so try " + option("preprocess", "unit");
  }
  const LikelyPreset preset = likely_preset(model, input);
  return text("Judging by ", preset.evidence, ", try ", option("preprocess", preset.name),
              ", which is ", description_of(io::preset_named(preset.name)));
}

template <class Enum, class Names>
std::string name_or_empty(const std::optional<Enum>& value, const Names& names) {
  return std::string(value ? names[static_cast<std::size_t>(*value)] : "");
}

}  // namespace

std::optional<io::Normalization> stored_normalization(const Model& model) {
  if (auto own = normalization_in(stored_options(model, {"preprocess", "mean", "scale", "bgr"}))) {
    return own;
  }
  // The first version of the metadata has no entry for a classifier of pictures that was trained on
  // plain pixels. Such a model has labels, and no columns.
  const bool takes_plain_pixels =
      stored_entry(model, training_format_key) == first_training_format &&
      !stored_labels(model).empty() && stored_columns(model).numbers.empty();
  return takes_plain_pixels ? io::Normalization() : onnx_image_normalization(model);
}

Preprocessing preprocessing_for(const Model& model, const TensorInfo& input,
                                const PredictOptions& options) {
  std::optional<io::Normalization> known = normalization_in(options);
  Preprocessing found{.resize = options.resize, .background = options.background};
  // What is stored with a model describes its own inputs, not a tensor in its middle.
  if (!is_computed_in_file(model, input.name)) {
    if (!known) known = stored_normalization(model);
    if (!found.resize) found.resize = stored_options(model, {"resize"}).resize;
    if (!found.background) found.background = stored_options(model, {"background"}).background;
    found.normalization_in_graph = stored_entry(model, in_graph_key);
  }
  const io::Normalization normalization = known.value_or(io::Normalization());
  if (!found.normalization_in_graph.empty()) {
    // Users naturally repeat the options that they trained with. Those must not be applied twice.
    require(normalization == io::Normalization() ||
                description_of(normalization) == found.normalization_in_graph,
            model.name(), ": the model scales pictures itself, as it was trained (",
            found.normalization_in_graph, "); leave out ", option("preprocess"), ", ",
            option("mean"), ", ", option("scale"), " and ", option("bgr"));
    found.is_scaled_inside = true;
    return found;
  }
  found.normalization = normalization;
  const PixelScaling shown = pixel_scaling_of(model, input.name);
  found.is_scaled_inside = shown == PixelScaling::inside;
  const bool takes_whole_pixels = is_integer(input.dtype) && input.dtype != DType::int8;
  const bool takes_plain_pixels = (found.is_scaled_inside || takes_whole_pixels) &&
                                  shown != PixelScaling::inside_for_bgr && !is_named_for_bgr(input);
  if (known || takes_plain_pixels) return found;
  // An unsupported model or an unknown input is refused later, and no preset would help with that.
  if (!model.unsupported().empty() || find_tensor(model, input.name) == nullptr) return found;
  fail(model.name(), ": the model does not say how to prepare a picture for \"", input.name,
       "\", and a wrong guess gives wrong answers.\n  ", scaling_advice(model, input, shown),
       ".\n  Give the ", option("preprocess"), ", or the ", option("mean"), " and ",
       option("scale"), ", that it was trained with; ", option("preprocess", "none"),
       " leaves pixels at 0..255.");
}

Metadata metadata_for(const Preprocessing& preprocessing) {
  const bool adds_layer = preprocessing.normalization != io::Normalization();
  return {
      {training_format_key, training_format},
      {key_of_option("preprocess"), "none"},
      {key_of_option("mean"), ""},
      {key_of_option("scale"), ""},
      {key_of_option("bgr"), ""},
      {key_of_option("resize"), name_or_empty(preprocessing.resize, io::resampling_names)},
      {key_of_option("background"), name_or_empty(preprocessing.background, io::background_names)},
      {in_graph_key, adds_layer ? description_of(preprocessing.normalization)
                                : preprocessing.normalization_in_graph}};
}

std::string description_of(const io::Normalization& normalization) {
  return text(normalization.is_bgr ? "RGB to BGR, " : "", io::formula_of(normalization));
}

Tensor PictureFeeder::tensor_of(const io::Picture& picture, const std::string& file) {
  const bool is_first = !std::exchange(has_begun_, true);
  if (is_first) {
    // If the input cannot take a picture at all, say that rather than ask for a preset.
    with_context(file, [&] { return io::picture_layout(picture, input_); });
    preprocessing_ = preprocessing_for(model_, input_, options_);
  }
  const io::Normalization& normalization = preprocessing_.normalization;
  const io::PictureInput done =
      with_context(file, [&] { return converted(picture, normalization); });
  if (!is_first) return done.tensor;
  std::string steps;
  for (const std::string& step : done.steps) steps += text(steps.empty() ? "" : ", ", step);
  if (preprocessing_.is_scaled_inside) {
    steps += normalization == io::Normalization() ? ", which the model scales itself"
                                                  : ", though the model scales pixels too";
  }
  send_note(options_, text(file, ": ", steps), Note::Kind::preprocessing);
  return done.tensor;
}

Tensor PictureFeeder::plain_pixels_of(const io::Picture& picture) const {
  return converted(picture, {}).tensor;
}

io::PictureInput PictureFeeder::converted(const io::Picture& picture,
                                          const io::Normalization& normalization) const {
  return io::picture_to_input(picture, input_, normalization,
                              preprocessing_.resize.value_or(Resampling::bilinear),
                              preprocessing_.background);
}

}  // namespace netlift::pipeline
