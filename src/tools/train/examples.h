#pragma once

#include <cstdint>

#include "netlift/tensor.h"
#include "tools/train/dense_spec.h"

namespace netlift::train {

/// The loss: cross-entropy after a softmax or a sigmoid, or squared error.
enum class Objective : std::uint8_t { softmax, sigmoid, squared_error };

/// Features and targets that have been checked, with the examples along the first axis of each.
struct Examples {
  /// `output` is the shape of the last layer's result for these features. Fails, and names the
  /// example, if a value is not finite or a target does not suit the objective.
  Examples(const Tensor& given_features, const Tensor& given_targets, const Sizes& output,
           Objective objective);

  std::int64_t count() const { return features.shape()[0]; }
  bool has_classes() const { return targets.dtype() == DType::int64; }

  /// float32.
  Tensor features;
  /// An int64 class for each row of the output, or else a float32 for each of its elements.
  Tensor targets;
};

}  // namespace netlift::train
