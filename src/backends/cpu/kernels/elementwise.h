#pragma once

#include <cstdint>

#include "tensor/elementwise.h"

// Functions of flat arrays. The output may be one of the inputs, but not overlap it in part.

namespace netlift::kernels {

/// Whether `apply` knows the function.
bool is_vectorized(UnaryFunction function);
bool is_vectorized(BinaryFunction function);

void apply(const Activation& activation, const float* x, float* output, std::int64_t size);
void apply(UnaryFunction function, const float* x, float* output, std::int64_t size);
void apply(BinaryFunction function, const float* a, const float* b, float* output,
           std::int64_t size);

/// An activation in two parts: bounds that a kernel applies while the sums are in registers, and
/// whatever is left to `apply` afterwards. One of the two does nothing.
struct SplitActivation {
  explicit SplitActivation(const Activation& activation);

  bool has_rest() const { return rest.kind != Activation::Kind::identity; }

  float low;
  float high;
  Activation rest;
  /// `positive_part` takes the place of the bounds.
  bool takes_positive_part;
};

}  // namespace netlift::kernels
