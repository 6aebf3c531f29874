#pragma once

#include <cstdint>

#include "tensor/elementwise.h"

// What training does to flat arrays, besides its products.

namespace netlift::kernels {

/// Multiplies `gradient` by the activation's slope at `x`. For a clip, `x` may be the result.
/// It knows no hard activation, nor gelu_tanh or mish.
void scale_by_slope(const Activation& activation, const float* x, float* gradient,
                    std::int64_t size);

/// What acts on stored values besides the data.
struct Restraint {
  /// The data gives no gradient to values outside these bounds.
  float low;
  float high;
  float l1;
  float l2;
};

/// l1 * sum(|w|) + l2 * sum(w * w)
float penalty(const Restraint& restraint, const float* values, std::int64_t size);

/// Zeroes the gradient of the values outside the bounds, and then adds that of the penalty.
void restrain(const Restraint& restraint, const float* values, float* gradient, std::int64_t size);

/// One step of an optimiser.
struct Update {
  enum class Rule : std::uint8_t { descent, momentum, nesterov, adagrad, adam };

  Rule rule;
  /// For Adam it includes this step's bias correction.
  float rate;
  float momentum = 0;
  float epsilon = 0;
  /// Adam's 1 - beta1 and 1 - beta2, which would lose digits if subtracted as floats.
  float mean_weight = 0;
  float square_weight = 0;
};

/// `first` holds the velocities, Adagrad's sums or Adam's means, and `second` Adam's mean squares.
/// One that the rule lacks is not touched.
void apply(const Update& update, const float* gradient, float* values, float* first, float* second,
           std::int64_t size);

}  // namespace netlift::kernels
