#pragma once

#include <cstdint>
#include <optional>

#include "tensor/elementwise.h"

// Vector code for functions of flat arrays of floats. The output may be one of the inputs, but not
// overlap it in part.

namespace netlift::kernels {

/// A power that can be computed by square roots, a reciprocal and multiplications, in that order.
struct ConstantPower {
  /// Returns nothing unless the exponent is a small multiple of 1, 1/2 or 1/4.
  static std::optional<ConstantPower> of(double exponent);

  int square_roots;
  bool is_reciprocal;
  int factors;
};

/// True if `apply` can compute the function. See array_functions.h for the others.
bool is_vectorized(UnaryFunction function);
bool is_vectorized(BinaryFunction function);

void apply(const Activation& activation, const float* x, float* output, std::int64_t size);
void apply(ConstantPower power, const float* x, float* output, std::int64_t size);
void apply(UnaryFunction function, const float* x, float* output, std::int64_t size);
void apply(BinaryFunction function, const float* a, const float* b, float* output,
           std::int64_t size);

/// Says how a kernel should apply a fused activation. A clip or a ReLU is cheap enough to apply
/// while the sums are still in registers, and becomes the bounds `low` and `high`. Any other
/// activation is `rest`, which the kernel passes to `apply` after it has stored its results.
struct SplitActivation {
  explicit SplitActivation(const Activation& activation);

  bool has_rest() const { return rest.kind != Activation::Kind::identity; }

  float low;
  float high;
  Activation rest;
  /// True if the kernel must apply `positive_part`, which turns NaN into 0, instead of the bounds.
  bool takes_positive_part;
};

}  // namespace netlift::kernels
