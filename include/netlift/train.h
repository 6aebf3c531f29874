#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "netlift/dense.h"
#include "netlift/model.h"
#include "netlift/results.h"
#include "netlift/train_options.h"

namespace netlift {

/// What the first dense layer reads, with the examples along the first axis.
struct Features {
  Tensor values;
};

/// Trains a sequence of dense layers, in float32. It belongs to one thread at a time.
///
///     netlift::Trainer trainer({64}, {{32, "relu"}, {10, "softmax"}});
///     trainer.fit(pixels, digits, {.epochs = 20});
///     netlift::convert(trainer.model(), "digits.onnx");
///
/// Inputs and targets have the examples along their first axis, and any numeric dtype.
/// The same calls with the same seed give the same bits on one instruction set.
class NETLIFT_API Trainer {
 public:
  /// A new model, whose input is named "input". `shape` is that of one example. A size may be
  /// `free_size` if no layer flattens it.
  Trainer(const std::vector<std::int64_t>& shape, std::vector<Dense> layers,
          const TrainOptions& options = {});

  /// A new head on a tensor of `base`, which stays frozen. An empty name chooses the tensor that
  /// the model's own head reads, or its output if it has no head. Layers that the tensor does not
  /// depend on are dropped.
  Trainer(const Model& base, const std::string& tensor, std::vector<Dense> layers,
          const TrainOptions& options = {});

  /// A trainer that was moved from can only be assigned to or destroyed.
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  /// The part that does not learn: from the inputs to the one tensor that the first layer reads.
  const Model& frozen() const;

  /// Runs the frozen part on each example separately. The functions below that take inputs call
  /// this themselves, so call it only to reuse the features, or to give several inputs.
  Features features(const Tensor& inputs);
  Features features(std::span<const NamedTensor> inputs);

  /// Trains for some epochs, from where the last call ended. Throws if the loss diverges.
  History fit(const Features& features, const Tensor& targets, const FitOptions& options = {});
  History fit(const Tensor& inputs, const Tensor& targets, const FitOptions& options = {}) {
    return fit(features(inputs), targets, options);
  }

  /// One update, with all these examples as the batch. Returns the metrics from before it.
  /// Throws, and updates nothing, if the loss is not finite.
  Metrics step(const Features& features, const Tensor& targets);
  Metrics step(const Tensor& inputs, const Tensor& targets) {
    return step(features(inputs), targets);
  }

  /// The metrics on these examples, without an update. A sampled softmax is computed over all
  /// classes.
  Metrics evaluate(const Features& features, const Tensor& targets);
  Metrics evaluate(const Tensor& inputs, const Tensor& targets) {
    return evaluate(features(inputs), targets);
  }

  /// The gradients of the loss that `evaluate` gives, for each layer.
  std::vector<DenseValues> gradients(const Features& features, const Tensor& targets);
  std::vector<DenseValues> gradients(const Tensor& inputs, const Tensor& targets) {
    return gradients(features(inputs), targets);
  }

  /// A copy of each layer's stored values, which are never clipped.
  std::vector<DenseValues> weights() const;

  /// A snapshot of the frozen part and the trained layers, to run or convert; further training does
  /// not change it. `precision` is how it packs its weights; by default, as the base model does.
  Model model(Precision precision = Precision::as_saved) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace netlift
