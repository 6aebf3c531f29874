#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (z) -> the discrete Fourier transform of complex numbers along an axis of any size.
/// The inverse divides by that size.
struct Fourier {
  static constexpr std::string_view name = "Fourier";
  std::int64_t axis = -1;
  bool is_inverse = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (x [..., 2]) -> the same transform in float64, which has no complex dtype. The last axis holds
/// the real and the imaginary parts, and `axis` is another.
struct Fourier64 {
  static constexpr std::string_view name = "Fourier64";
  std::int64_t axis = -2;
  bool is_inverse = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
