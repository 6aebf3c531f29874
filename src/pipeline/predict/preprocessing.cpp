#include "pipeline/predict/preprocessing.h"

#include <algorithm>
#include <initializer_list>

#include "base/error_context.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "graph/trained_metadata.h"
#include "io/pictures/input.h"
#include "model/pixel_scaling.h"
#include "pipeline/common/shapes.h"
#include "pipeline/predict/likely_preset.h"
#include "pipeline/predict/options.h"

namespace netlift::pipeline {
namespace {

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

}  // namespace netlift::pipeline
