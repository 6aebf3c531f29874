#pragma once

#include <optional>
#include <span>

#include "netlift/dense.h"
#include "tools/train/dense_spec.h"
#include "tools/train/parameter.h"
#include "tools/train/random.h"

namespace netlift::train {

/// One dense layer while it learns.
///
/// Its weight is always one matrix of [outputs, inputs]. Optimisers treat each element alone, so
/// transposing and splitting change nothing but how the values are given and stored.
class DenseLayer {
 public:
  /// Fails if the layer does not suit the shape.
  DenseLayer(Dense dense, const Sizes& input, const Optimizer& usual, Random& seeds,
             Workspace& workspace);

  const Dense& dense() const { return dense_; }
  const Geometry& geometry() const { return geometry_; }

  /// The result for `size` floats, which must stay as they are until `backward`. With `outputs`,
  /// only those columns are computed. If not `is_activated`, the result is the sums.
  Matrix forward(const float* input, std::int64_t size, bool is_activated,
                 std::span<const std::int64_t> outputs = {});

  /// Takes the gradient of the last result, which it overwrites, and finds those of the weight and
  /// the bias. Writes that of the input too, unless `of_input` is null.
  void backward(float* of_result, float* of_input);

  /// These concern the outputs that the last `forward` computed.
  double penalty();
  void update(std::int64_t step);

  /// Copies in the stored layout.
  DenseValues values() const;
  DenseValues gradients() const;
  bool is_finite() const;

 private:
  Parameter first_weight(const Optimizer& usual, std::uint64_t seed) const;
  DenseValues copied(Matrix (Parameter::*part)() const) const;
  void undo_activation(float* gradient) const;

  Dense dense_;
  Geometry geometry_;
  Workspace& workspace_;
  Parameter weight_;
  std::optional<Parameter> bias_;

  // Of the last forward pass.
  Matrix input_;
  Matrix used_weight_;
  Matrix result_;
  bool is_activated_ = false;
  Buffer sums_;
  Buffer activated_;
};

}  // namespace netlift::train
