#pragma once

#include "compose/math.h"
#include "ops/complex.h"

namespace netlift {

inline bool is_complex(Wire x) { return x.dtype() == DType::complex64; }
inline Wire real_part(Wire z) { return emit(ops::ComplexPart{false}, {z}); }
inline Wire imaginary_part(Wire z) { return emit(ops::ComplexPart{true}, {z}); }
inline Wire make_complex(Wire real, Wire imaginary) {
  return emit(ops::MakeComplex{}, {real, imaginary});
}

inline Wire from_polar(Wire length, Wire angle) {
  return make_complex(length * cos(angle), length * sin(angle));
}

/// Adds nothing if z is real.
inline Wire conjugate(Wire z) {
  return is_complex(z) ? make_complex(real_part(z), -imaginary_part(z)) : z;
}

/// The squared absolute value of complex numbers, as float64 so that it cannot overflow.
inline Wire squared_magnitude(Wire z) {
  const auto squared = [](Wire part) { return square(cast(part, DType::float64)); };
  return squared(real_part(z)) + squared(imaginary_part(z));
}

/// The polar coordinates of complex numbers, as float32.
inline Wire complex_magnitude(Wire z) {
  return cast(unary(UnaryFunction::sqrt, squared_magnitude(z)), DType::float32);
}
inline Wire complex_phase(Wire z) {
  return binary(BinaryFunction::atan2, imaginary_part(z), real_part(z));
}

}  // namespace netlift
