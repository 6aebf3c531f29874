#pragma once

#include "compose/wire.h"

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

namespace netlift {

inline Wire real_part(Wire z) { return emit(ops::ComplexPart{false}, {z}); }
inline Wire imaginary_part(Wire z) { return emit(ops::ComplexPart{true}, {z}); }
inline Wire make_complex(Wire real, Wire imaginary) {
  return emit(ops::MakeComplex{}, {real, imaginary});
}

/// Adds nothing if z is real.
inline Wire conjugate(Wire z) {
  return z.dtype() == DType::complex64 ? make_complex(real_part(z), -imaginary_part(z)) : z;
}

}  // namespace netlift
