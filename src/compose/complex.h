#pragma once

#include "compose/wire.h"
#include "ops/complex.h"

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
