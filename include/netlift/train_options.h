/// What a Trainer is told, and what it reports.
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
  /// For each weight and bias that names none of its own.
  Optimizer optimizer;
  /// Gives the features a mean of 0 and a deviation of 1, as measured on the first examples that
  /// are trained on; and the targets too, for squared error after a linear layer. The model
  /// includes this arithmetic. A loaded model's features have one unit, so they share one scale.
  bool standardize = false;
  /// The names of the classes, which the model keeps in its metadata.
  std::vector<std::string> labels;
  /// Of the first values, the validation split, the order of examples and the sampled classes.
  std::uint64_t seed = 0;
  /// 0 stands for the cores that the process may use. It does not change the result.
  int threads = 0;
};

struct Metrics {
  /// The mean over the examples, plus the regularisers' penalties.
  double loss = 0;
  /// For cross-entropy, the share of right answers. A sampled softmax has none while it trains.
  std::optional<double> accuracy;
  /// For squared error, its root in the targets' own units.
  std::optional<double> rms_error;
};

struct Epoch {
  /// Over its batches, each as it was before its update.
  Metrics training;
  /// Over the held-out examples, once the epoch has ended.
  std::optional<Metrics> validation;
};

struct FitProgress {
  /// Counted from 1.
  int epoch = 0;
  /// How much of this epoch is done. It is exactly 1 once for each.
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
  /// The numbers of the examples that were held out, in order.
  std::vector<std::int64_t> held_out;
};

}  // namespace netlift
