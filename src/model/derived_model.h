#pragma once

#include <cstdint>
#include <vector>

#include "netlift/model.h"

// Changed copies of a model. A copy shares the original's weights.
namespace netlift {

/// The name of the layer that `with_scaled_input` adds, and of that layer's output.
inline constexpr const char* input_scaling_name = "netlift_preprocess";

/// Reorders an input's channels, and then computes (x - mean) * scale.
struct InputScaling {
  /// The axis of the channels, counted from the back.
  int axis = -1;
  /// The channel to take for each position. Empty keeps their order.
  std::vector<std::int64_t> order;
  /// Both hold either one number, or one for each channel.
  std::vector<float> mean;
  std::vector<float> scale;
};

/// Prepends `scaling` as a layer to a model with one input and one output. An integer input
/// other than uint16 becomes uint8, and its former dtype must be able to hold the scaled values.
Model with_scaled_input(const Model& model, const InputScaling& scaling);

/// The model with these limits in place of its own.
Model with_limits(const Model& model, const Limits& limits);

}  // namespace netlift
