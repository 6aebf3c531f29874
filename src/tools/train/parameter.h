#pragma once

#include <span>
#include <vector>

#include "backends/cpu/kernels/learning.h"
#include "netlift/dense.h"
#include "tools/train/workspace.h"

namespace netlift::train {

/// The clip as an activation. Fails if it has no bound, or no room between the two.
Activation activation_of(const Clip& clip);

/// A weight or a bias, with its gradient and its optimiser's state. It has a row for each output.
///
/// A step may use only some rows. Everything after `select` then concerns those alone, in their
/// order, and the others keep their values and their state.
class Parameter {
 public:
  /// Fails if an option is out of its range.
  Parameter(const Tensor& values, const ParameterOptions& options, const Optimizer& usual);

  /// The values for a forward pass: those of `rows`, or all if it is empty, clipped.
  /// `rows` has no repeats, and lives until the step ends.
  const float* select(std::span<const std::int64_t> rows, kernels::ThreadPool& pool);

  double penalty(kernels::ThreadPool& pool);

  /// Where a backward pass writes the data's gradient, before it calls `restrain`.
  float* gradient() { return gradient_.reserve(selected_size()); }
  /// Applies the clip and the regulariser to the gradient.
  void restrain(kernels::ThreadPool& pool);
  void update(std::int64_t step, kernels::ThreadPool& pool);

  /// All rows, as they are stored.
  Matrix stored() const { return {values_.data(), rows_, width_}; }
  Matrix found_gradient() const { return {gradient_.data(), selected_size() / width_, width_}; }

 private:
  // Neighbouring elements, where they are stored and where they lie among the selected ones.
  struct Stretch {
    std::int64_t index;
    std::int64_t stored;
    std::int64_t selected;
    std::int64_t size;
  };

  std::int64_t selected_size() const {
    return (selection_.empty() ? rows_ : std::ssize(selection_)) * width_;
  }
  bool is_regularized() const { return restraint_.l1 != 0 || restraint_.l2 != 0; }
  std::int64_t stretch_count() const;
  template <class Work>
  void for_each_stretch(kernels::ThreadPool& pool, const Work& work) const;

  std::int64_t rows_;
  std::int64_t width_;
  Optimizer optimizer_;
  Activation clip_;
  kernels::Restraint restraint_{};
  std::span<const std::int64_t> selection_;
  Buffer values_;
  Buffer copy_;
  Buffer gradient_;
  Buffer first_state_;
  Buffer second_state_;
  std::vector<float> penalties_;
};

}  // namespace netlift::train
