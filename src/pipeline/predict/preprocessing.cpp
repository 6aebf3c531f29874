#include "cli/preparation.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text/strings.h"
#include "cli/arguments.h"
#include "cli/likely_preset.h"
#include "cli/remembered.h"
#include "model/derived_model.h"
#include "model/pixel_scaling.h"
#include "tensor/elements.h"

namespace netlift::cli {
namespace {

// What is stored with a model does not hold for a tensor in its middle.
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
  if (input.dtype == DType::int8) return "As it takes int8, try --mean 128";
  if (found == PixelScaling::inside_for_bgr) {
    return "Its first step subtracts the means of blue, green and red, so try --bgr";
  }
  if (is_named_for_bgr(input)) return "Its name says that blue comes first, so try --bgr";
  if (found == PixelScaling::after_unit) {
    return "Its first steps suit values of 0 to 1, so try --preprocess unit";
  }
  const LikelyPreset preset = likely_preset(model, input);
  return text("Judging by ", preset.evidence, ", try --preprocess ", preset.name, ", which is ",
              description_of(io::preset_named(preset.name)));
}

// The graph would cut off or wrap what a session refuses.
void require_whole_results(const io::Preprocessing& scaling, const TensorInfo& input) {
  for (std::size_t channel = 0; channel < std::max(scaling.mean.size(), scaling.scale.size());
       ++channel) {
    for (const double pixel : {0, 1, 255}) {
      const double value = (pixel - scaling.mean[channel % scaling.mean.size()]) *
                           scaling.scale[channel % scaling.scale.size()];
      const Tensor held = filled(DType::float64, {}, value).cast(input.dtype);
      require(ElementReader<double>(held)[0] == value, "input \"", input.name, "\" is ",
              input.dtype, ", which cannot hold ", io::formula_of(scaling), " for a pixel of ",
              pixel);
    }
  }
}

}  // namespace

Preparation preparation_for(const Model& model, const TensorInfo& input,
                            const PictureRequest& typed) {
  const bool is_inner = is_computed_in_file(model, input.name);
  Preparation found{.steps = is_inner ? typed : with_remembered_steps(typed, model),
                    .scaling_in_graph = is_inner ? "" : remembered_scaling_in_graph(model)};
  found.scaling = preprocessing_of(found.steps);
  if (!found.scaling_in_graph.empty()) {
    // Saying again what it was trained with is natural, and must not apply that twice.
    require(found.scaling == io::Preprocessing() ||
                description_of(found.scaling) == found.scaling_in_graph,
            model.name(), ": the model scales pictures itself, as it was trained (",
            found.scaling_in_graph, "); leave out --preprocess, --mean, --scale and --bgr");
    found.scaling = {};
    found.is_scaled_inside = true;
    return found;
  }
  const PixelScaling shown = pixel_scaling_of(model, input.name);
  found.is_scaled_inside = shown == PixelScaling::inside;
  const bool takes_whole_pixels = is_integer(input.dtype) && input.dtype != DType::int8;
  const bool takes_plain_pixels = (found.is_scaled_inside || takes_whole_pixels) &&
                                  shown != PixelScaling::inside_for_bgr && !is_named_for_bgr(input);
  if (found.steps.changes_values() || takes_plain_pixels) return found;
  // These are refused later, for a cause that no --preprocess would mend.
  if (!model.unsupported().empty() || find_tensor(model, input.name) == nullptr) return found;
  fail(model.name(), ": the model does not say how to prepare a picture for \"", input.name,
       "\", and a wrong guess gives wrong answers.\n  ", scaling_advice(model, input, shown),
       ".\n  Give the --preprocess, or the --mean and --scale, that it was trained with; "
       "--preprocess none leaves pixels at 0..255.");
}

std::string description_of(const io::Preprocessing& scaling) {
  return text(scaling.is_bgr ? "RGB to BGR, " : "", io::formula_of(scaling));
}

Model with_scaling_in_graph(const Model& model, const io::Preprocessing& scaling,
                            const io::PictureLayout& layout) {
  if (const TensorInfo& input = model.inputs()[0]; !is_float(input.dtype)) {
    require_whole_results(scaling, input);
  }
  InputScaling steps{.axis = layout.is_channels_first ? -3 : -1};
  // In a flat input, the channels come round once for each pixel.
  const std::int64_t length = layout.shape.end()[steps.axis];
  const auto along_axis = [&](const std::vector<double>& numbers) {
    std::vector<float> values(numbers.size() == 1 ? 1 : length);
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = numbers[at % numbers.size()];
    return values;
  };
  steps.mean = along_axis(scaling.mean);
  steps.scale = along_axis(scaling.scale);
  for (std::int64_t at = 0; scaling.is_bgr && layout.channels >= 3 && at < length; ++at) {
    const std::int64_t channel = at % layout.channels;
    steps.order.push_back(channel < 3 ? at + 2 - 2 * channel : at);
  }
  return with_scaled_input(model, steps);
}

}  // namespace netlift::cli
