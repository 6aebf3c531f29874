#pragma once

#include <span>
#include <vector>

#include "backends/cpu/kernels/learning.h"
#include "netlift/dense.h"
#include "tools/train/workspace.h"

namespace netlift::train {

/// The clip as an activation. Fails if it has no bound, or if the minimum is not below the maximum.
Activation activation_of(const Clip& clip);

/// A weight or a bias, with its gradient and its optimiser's state. It has a row for each output.
///
/// A step of a sampled softmax uses only some rows. The calls after `select` then cover only those
/// rows, in the selected order, and the other rows keep their values and their optimiser's state.
class Parameter {
 public:
  /// Fails if an option is out of its range.
  Parameter(const Tensor& values, const ParameterOptions& options,
            const Optimizer& default_optimizer);

  /// The values for a forward pass: those of `rows`, or all if it is empty, clipped.
  /// `rows` has no repeats, and lives until the step ends.
  const float* select(std::span<const std::int64_t> rows, kernels::ThreadPool& pool);

  double penalty(kernels::ThreadPool& pool);

  /// Where a backward pass writes the gradient of the loss, before it calls `regularize_gradient`.
  float* gradient() { return gradient_.reserve(selected_size()); }
  /// Zeroes the gradient of clipped values, and adds the regulariser's gradient.
  void regularize_gradient(kernels::ThreadPool& pool);
  void update(std::int64_t step, kernels::ThreadPool& pool);

  /// All rows, as they are stored.
  Matrix stored() const { return {values_.data(), rows_, width_}; }
  Matrix last_gradient() const { return {gradient_.data(), selected_size() / width_, width_}; }

 private:
  // A run of elements for one thread: its index, its offset among the stored values and among the
  // selected ones, and its length.
  struct Chunk {
    std::int64_t index;
    std::int64_t stored;
    std::int64_t selected;
    std::int64_t size;
  };

  std::int64_t selected_size() const {
    return (selection_.empty() ? rows_ : std::ssize(selection_)) * width_;
  }
  bool is_regularized() const { return regularization_.l1 != 0 || regularization_.l2 != 0; }
  std::int64_t chunk_count() const;
  template <class Work>
  void for_each_chunk(kernels::ThreadPool& pool, const Work& work) const;

  std::int64_t rows_;
  std::int64_t width_;
  Optimizer optimizer_;
  Activation clip_;
  kernels::Regularization regularization_{};
  std::span<const std::int64_t> selection_;
  Buffer values_;
  Buffer copy_;
  Buffer gradient_;
  Buffer first_state_;
  Buffer second_state_;
  std::vector<float> penalties_;
};

}  // namespace netlift::train
