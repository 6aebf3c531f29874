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

/// The numbers of some examples.
using Batch = std::span<const std::int64_t>;

/// Dense layers, one after another, and their loss.
class Stack {
 public:
  /// Each layer has a name. With `has_one_unit`, standardising keeps the features' proportions.
  /// Fails if a layer does not suit its input or the loss.
  Stack(Sizes input, std::vector<Dense> layers, const TrainOptions& options, bool has_one_unit);
  Stack(const Stack&) = delete;

  /// Fails if the tensors do not suit the stack.
  Examples checked(const Tensor& features, const Tensor& targets) const;

  /// Measures the scalings, if they were asked for and this is the first call.
  void calibrate(const Examples& examples, Batch training);

  /// The loss with a full softmax, and the penalties.
  Score evaluate(const Examples& examples, Batch batch);
  /// The same, or the sampled loss if there is a sample. It leaves the gradients in the layers.
  Score find_gradients(const Examples& examples, Batch batch, const Sample* sample = nullptr);
  /// Applies the gradients that were found last.
  void update();
  /// Draws a sample if the stack wants one, finds the gradients, and updates if the loss is finite.
  Score step(const Examples& examples, Batch batch);

  Metrics metrics_of(const Score& score, bool is_of_step) const;

  const std::vector<DenseLayer>& layers() const { return layers_; }
  Objective objective() const { return objective_; }
  const Scaling& feature_scaling() const { return feature_scaling_; }
  const Scaling& target_scaling() const { return target_scaling_; }

  /// These streams do not change the layers' first values, or one another.
  Random& shuffler() { return shuffler_; }
  std::uint64_t split_seed() const { return split_seed_; }

 private:
  void check_loss(const TrainOptions& options);
  Score score_outputs(const Examples& examples, Batch batch, const Matrix& input,
                      const Sample* sample);
  Score forward(const Examples& examples, Batch batch, const Sample* sample);

  Sizes input_;
  bool has_one_unit_;
  bool needs_calibrating_;
  Workspace workspace_;
  Random shuffler_;
  std::uint64_t split_seed_;
  std::vector<DenseLayer> layers_;
  Objective objective_ = Objective::squared_error;
  std::optional<Sampler> sampler_;
  Scaling feature_scaling_;
  Scaling target_scaling_;
  std::int64_t steps_ = 0;

  // Of the last batch.
  Buffer features_;
  Buffer targets_;
  std::vector<std::int64_t> classes_;
  std::optional<Candidates> candidates_;
  Buffer corrected_logits_;
  // The gradient of each layer's result.
  std::vector<Buffer> gradients_;
};

}  // namespace netlift::train
