#pragma once

#include <cstdint>

#include "tensor/elementwise.h"

// The elementwise kernels of training: derivatives of activations, penalties and optimiser steps.

namespace netlift::kernels {

/// Multiplies `gradient` by the activation's derivative at `x`. For a clip, `x` may be the
/// activation's output. The hard activations, gelu_tanh and mish are not supported.
void scale_by_slope(const Activation& activation, const float* x, float* gradient,
                    std::int64_t size);

/// The bounds and the L1 and L2 penalties on a tensor of weights.
struct Regularization {
  /// A weight outside these bounds gets no gradient from the loss, only from the penalties.
  float low;
  float high;
  float l1;
  float l2;
};

/// l1 * sum(|w|) + l2 * sum(w * w)
float penalty(const Regularization& regularization, const float* values, std::int64_t size);

/// Zeroes the gradient of the values outside the bounds, and then adds that of the penalty.
void regularize(const Regularization& regularization, const float* values, float* gradient,
                std::int64_t size);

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
/// An array that the rule does not use is not touched.
void apply(const Update& update, const float* gradient, float* values, float* first, float* second,
           std::int64_t size);

}  // namespace netlift::kernels
