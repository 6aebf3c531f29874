#pragma once

#include "netlift/dtype.h"

namespace netlift::keras {

inline bool is_16_bit_float(DType dtype) { return is_float(dtype) && size_of(dtype) == 2; }

/// Rises from bool over the integers and the floats to complex numbers.
int number_kind(DType dtype);

/// The least dtype above both in the promotion lattice that Keras 3 shares with JAX.
DType least_upper_bound(DType a, DType b);

}  // namespace netlift::keras
