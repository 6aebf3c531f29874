#pragma once

#include "netlift/dtype.h"

namespace netlift::keras {

inline bool is_16_bit_float(DType dtype) { return is_float(dtype) && size_of(dtype) == 2; }

/// 0 for bool, 1 for integers, 2 for floats and 3 for complex numbers. In promotion the higher kind
/// wins.
int number_kind(DType dtype);

/// The dtype that a and b promote to, by the lattice that Keras 3 shares with JAX.
DType promote_dtypes(DType a, DType b);

}  // namespace netlift::keras
