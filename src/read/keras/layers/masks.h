#pragma once

#include "read/keras/translation/formulas.h"

// Arithmetic on masks. An absent Wire is Keras's None: nothing is masked.

namespace netlift::keras {

/// True where both masks are. Absent only if both are absent.
inline Wire and_masks(Wire a, Wire b) { return a && b ? a & b : a ? a : b; }

/// True where either mask is. Absent if either is absent.
inline Wire or_masks(Wire a, Wire b) { return a && b ? a | b : Wire(); }

/// A mask as factors of this dtype. Before 3.15 Keras multiplies by the mask's numbers, and from
/// then on it only tests them for zero.
inline Wire mask_factors(const Dialect& dialect, Wire mask, DType dtype) {
  const bool keeps_numbers = mask.dtype() != DType::boolean && !dialect.is_since({3, 15});
  return cast(keeps_numbers ? mask : to_bool(mask), dtype);
}

/// x * factors, but exactly zero where a factor is zero, even if x is NaN there.
inline Wire weighted(Wire x, Wire factors) { return only_where(to_bool(factors), x) * factors; }

}  // namespace netlift::keras
