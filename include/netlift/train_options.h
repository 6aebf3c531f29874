/// The options of a Trainer, and the metrics that it reports.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "netlift/dense.h"

namespace netlift {

enum class Loss : std::uint8_t {
  /// After a softmax, the targets are class numbers or distributions. After a sigmoid they are
  /// probabilities, one for each output.
  cross_entropy,
  /// The mean over all outputs.
  squared_error,
};

struct TrainOptions {
  /// By default, cross-entropy if the last activation is softmax or sigmoid, else squared error.
  std::optional<Loss> loss;
  /// For every weight and bias that has no optimiser of its own.
  Optimizer optimizer;
  /// Scales the features to a mean of 0 and a deviation of 1, as measured on the examples of the
  /// first `fit` or `step`. For squared error after a linear layer, the targets are scaled too. The
  /// trained model includes this arithmetic. The features of a base model share one deviation,
  /// which keeps their proportions.
  bool standardize = false;
  /// The names of the classes, which the model keeps in its metadata.
  std::vector<std::string> labels;
  /// Seeds the initial values, the validation split, the order of examples and the sampled classes.
  std::uint64_t seed = 0;
  /// 0 stands for the cores that the process may use. It does not change the result.
  int threads = 0;
};

struct Metrics {
  /// The mean over the examples, plus the regularisers' penalties.
  double loss = 0;
  /// For cross-entropy, the share of right answers. A sampled softmax has none while it trains.
  std::optional<double> accuracy;
  /// For squared error, the root mean squared error in the targets' own units.
  std::optional<double> rms_error;
};

struct Epoch {
  /// The mean over the epoch's batches, each measured before its update.
  Metrics training;
  /// Over the held-out examples, once the epoch has ended.
  std::optional<Metrics> validation;
};

struct FitProgress {
  /// Counted from 1.
  int epoch = 0;
  /// How much of this epoch is done. Exactly one call in each epoch has 1.
  double share = 0;
  Epoch so_far;
};

struct FitOptions {
  int epochs = 20;
  std::int64_t batch_size = 32;
  /// The share of the examples that is held out, from each class alike.
  double validation_split = 0;
  /// Takes the examples in a new order in each epoch.
  bool shuffle = true;
  /// Called after each epoch, and about every 50 ms within one. It may throw to stop the training.
  std::function<void(const FitProgress&)> progress;
};

struct History {
  std::vector<Epoch> epochs;
  /// The indices of the examples that were held out, in ascending order.
  std::vector<std::int64_t> held_out;
};

}  // namespace netlift
