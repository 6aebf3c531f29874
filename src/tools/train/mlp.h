#pragma once

#include <optional>
#include <span>
#include <vector>

#include "netlift/train_options.h"
#include "tools/train/examples.h"
#include "tools/train/layer.h"
#include "tools/train/loss.h"
#include "tools/train/sampling.h"
#include "tools/train/standardization.h"

namespace netlift::train {

/// The indices of some examples.
using Batch = std::span<const std::int64_t>;

/// A multilayer perceptron during training: dense layers in sequence and their loss. It works on
/// one batch at a time.
class Mlp {
 public:
  /// Each layer must have a name. With `shares_deviation`, standardising divides all features by
  /// one number. Fails if a layer does not suit its input or the loss.
  Mlp(Sizes input, std::vector<Dense> layers, const TrainOptions& options, bool shares_deviation);
  Mlp(const Mlp&) = delete;

  /// Fails if the tensors do not suit the layers or the loss.
  Examples make_examples(const Tensor& features, const Tensor& targets) const;

  /// Measures the means and deviations on these examples, if TrainOptions::standardize is set and
  /// this is the first call.
  void fit_standardization(const Examples& examples, Batch training);

  /// The loss with a full softmax, and the penalties.
  Score evaluate(const Examples& examples, Batch batch);
  /// The same, or the sampled loss if there is a sample. It leaves the gradients in the layers.
  Score compute_gradients(const Examples& examples, Batch batch, const Sample* sample = nullptr);
  /// Applies the gradients that were computed last.
  void update();
  /// One training step: samples classes for a sampled softmax, computes the gradients, and applies
  /// them if the loss is finite.
  Score step(const Examples& examples, Batch batch);

  /// A training step of a sampled softmax has no accuracy, since it did not compute every class.
  Metrics metrics_of(const Score& score, bool is_training_step) const;

  const std::vector<DenseLayer>& layers() const { return layers_; }
  Objective objective() const { return objective_; }
  const Standardization& feature_standardization() const { return feature_standardization_; }
  const Standardization& target_standardization() const { return target_standardization_; }

  /// The order of examples and the validation split have random streams of their own, so that
  /// neither changes the other or the layers' initial values.
  Random& shuffler() { return shuffler_; }
  std::uint64_t split_seed() const { return split_seed_; }

 private:
  void check_loss(const TrainOptions& options);
  Score score_outputs(const Examples& examples, Batch batch, const Matrix& input,
                      const Sample* sample);
  Score forward(const Examples& examples, Batch batch, const Sample* sample);

  Sizes input_;
  bool shares_deviation_;
  bool needs_standardization_;
  Workspace workspace_;
  Random shuffler_;
  std::uint64_t split_seed_;
  std::vector<DenseLayer> layers_;
  Objective objective_ = Objective::squared_error;
  std::optional<Sampler> sampler_;
  Standardization feature_standardization_;
  Standardization target_standardization_;
  std::int64_t steps_ = 0;

  // Kept from the last batch.
  Buffer features_;
  Buffer targets_;
  std::vector<std::int64_t> classes_;
  std::optional<Candidates> candidates_;
  Buffer corrected_logits_;
  // The gradient of each layer's result.
  std::vector<Buffer> gradients_;
};

}  // namespace netlift::train
