#include "pipeline/dataset/input_normalization.h"

#include <algorithm>

#include "base/fail.h"
#include "model/derived_model.h"
#include "tensor/elements.h"

namespace netlift::pipeline {
namespace {

// A session refuses a value that an integer input cannot hold. A cast inside the graph would
// silently truncate or wrap it instead, so the results are checked here.
void require_whole_results(const io::Normalization& normalization, const TensorInfo& input) {
  for (std::size_t channel = 0;
       channel < std::max(normalization.mean.size(), normalization.scale.size()); ++channel) {
    for (const double pixel : {0, 1, 255}) {
      const double value = (pixel - normalization.mean[channel % normalization.mean.size()]) *
                           normalization.scale[channel % normalization.scale.size()];
      const Tensor held = filled(DType::float64, {}, value).cast(input.dtype);
      require(ElementReader<double>(held)[0] == value, "input \"", input.name, "\" is ",
              input.dtype, ", which cannot hold ", io::formula_of(normalization),
              " for a pixel of ", pixel);
    }
  }
}

}  // namespace

Model with_normalization_in_graph(const Model& model, const io::Normalization& normalization,
                                  const io::PictureLayout& layout) {
  if (const TensorInfo& input = model.inputs()[0]; !is_float(input.dtype)) {
    require_whole_results(normalization, input);
  }
  InputScaling steps{.axis = layout.is_channels_first ? -3 : -1};
  // In a flat input, the channels come round once for each pixel.
  const std::int64_t length = layout.shape.end()[steps.axis];
  const auto along_axis = [&](const std::vector<double>& numbers) {
    std::vector<float> values(numbers.size() == 1 ? 1 : length);
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = numbers[at % numbers.size()];
    return values;
  };
  steps.mean = along_axis(normalization.mean);
  steps.scale = along_axis(normalization.scale);
  for (std::int64_t at = 0; normalization.is_bgr && layout.channels >= 3 && at < length; ++at) {
    const std::int64_t channel = at % layout.channels;
    steps.order.push_back(channel < 3 ? at + 2 - 2 * channel : at);
  }
  return with_scaled_input(model, steps);
}

}  // namespace netlift::pipeline
