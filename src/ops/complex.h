#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (z) -> the float32 real or imaginary part of complex numbers.
struct ComplexPart {
  static constexpr std::string_view name = "ComplexPart";
  bool is_imaginary = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (real, imaginary), both float32 -> complex numbers, broadcast.
struct MakeComplex {
  static constexpr std::string_view name = "MakeComplex";

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
