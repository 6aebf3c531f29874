#pragma once

#include <cstdint>
#include <span>

#include "tools/train/workspace.h"

// Each loss is a mean over the rows of a batch. It writes its gradient for the first argument to
// `gradient`.

namespace netlift::train {

struct Score {
  double loss = 0;
  /// The accuracy, or the mean squared error in the targets' own units.
  double metric = 0;
};

/// The cross-entropy of softmax(logits), with a class or a distribution for each row.
Score softmax_loss(const Matrix& logits, std::span<const std::int64_t> classes, float* gradient,
                   kernels::ThreadPool& pool);
Score softmax_loss(const Matrix& logits, const float* distributions, float* gradient,
                   kernels::ThreadPool& pool);

/// The cross-entropy of sigmoid(logits), with a probability for each element.
Score sigmoid_loss(const Matrix& logits, const float* probabilities, float* gradient,
                   kernels::ThreadPool& pool);

/// If the targets are standardised, `deviations` has each column's, to give the metric in the
/// original units.
Score squared_error(const Matrix& outputs, const float* targets, std::span<const float> deviations,
                    float* gradient, kernels::ThreadPool& pool);

}  // namespace netlift::train
