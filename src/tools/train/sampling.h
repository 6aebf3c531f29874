#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "netlift/dense.h"
#include "tools/train/random.h"
#include "tools/train/workspace.h"

namespace netlift::train {

/// Distinct classes, and the number of draws that it took to find them.
struct Sample {
  std::vector<std::int64_t> classes;
  std::int64_t draws = 0;
};

/// Draws classes as TensorFlow's uniform and log-uniform candidate samplers do.
class Sampler {
 public:
  /// Fails unless the samples are at least one, and fewer than the classes.
  Sampler(const SampledSoftmax& options, std::int64_t classes, std::uint64_t seed);

  Sample draw();
  /// The expected count of a class in a sample that took this many draws.
  double expected_count(std::int64_t label, std::int64_t draws) const;

 private:
  SampledSoftmax options_;
  std::int64_t classes_;
  Random random_;
};

/// The outputs that a sampled softmax computes for one batch: the sampled classes, then the batch's
/// true classes that are not among them.
///
/// Each row then takes a plain softmax over the sampled columns and its own true one. If its true
/// class was also sampled it counts once, which is TensorFlow's removal of accidental hits.
class Candidates {
 public:
  Candidates(const Sampler& sampler, const Sample& sample, std::span<const std::int64_t> labels);

  std::span<const std::int64_t> classes() const { return classes_; }
  /// For each row, where its true class lies among `classes`.
  std::span<const std::int64_t> true_columns() const { return true_columns_; }

  /// Writes the logits minus the log of their expected counts, with -infinity for the true classes
  /// of other rows.
  void correct(const Matrix& logits, float* corrected) const;

 private:
  std::int64_t sampled_;
  std::vector<std::int64_t> classes_;
  std::vector<std::int64_t> true_columns_;
  std::vector<float> log_counts_;
};

}  // namespace netlift::train
