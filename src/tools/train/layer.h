#pragma once

#include <optional>
#include <span>

#include "netlift/dense.h"
#include "tools/train/dense_spec.h"
#include "tools/train/parameter.h"
#include "tools/train/random.h"

namespace netlift::train {

/// One dense layer during training, with its forward and backward pass.
///
/// Its weight is always held as one matrix of [outputs, inputs]. Optimisers treat each element
/// separately, so Dense::transposed and Dense::max_elements only change how values come in and go
/// out.
class DenseLayer {
 public:
  /// Fails if the layer does not suit the shape.
  DenseLayer(Dense dense, const Sizes& input, const Optimizer& default_optimizer, Random& seeds,
             Workspace& workspace);

  const Dense& dense() const { return dense_; }
  const DenseSpec& spec() const { return spec_; }

  /// The result for an input of `size` floats, which must stay unchanged until `backward`. With
  /// `outputs`, only those columns are computed. Unless `is_activated`, the activation is left out.
  Matrix forward(const float* input, std::int64_t size, bool is_activated,
                 std::span<const std::int64_t> outputs = {});

  /// Computes the gradients of the weight and the bias from that of the last result, which it
  /// overwrites. Writes the input's gradient too, unless `input_gradient` is null.
  void backward(float* result_gradient, float* input_gradient);

  /// The regularisers' penalty, and the optimisers' update. Both cover only the outputs that the
  /// last `forward` computed.
  double penalty();
  void update(std::int64_t step);

  /// Copies in the stored layout.
  DenseValues values() const;
  DenseValues gradients() const;
  bool is_finite() const;

 private:
  Parameter initial_weight(const Optimizer& default_optimizer, std::uint64_t seed) const;
  DenseValues copied(Matrix (Parameter::*part)() const) const;
  void backpropagate_activation(float* gradient) const;

  Dense dense_;
  DenseSpec spec_;
  Workspace& workspace_;
  Parameter weight_;
  std::optional<Parameter> bias_;

  // Kept from the last forward pass.
  Matrix input_;
  Matrix used_weight_;
  Matrix result_;
  bool is_activated_ = false;
  Buffer sums_;
  Buffer activated_;
};

}  // namespace netlift::train
