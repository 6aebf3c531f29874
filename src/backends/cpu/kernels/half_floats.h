#pragma once

#include <span>

#include "netlift/dtype.h"

namespace netlift::kernels {

void widen(std::span<const Float16> from, float* to);

/// Rounds to the nearest. Returns false if a finite value was too large.
bool narrow(std::span<const float> from, Float16* to);

/// The 16-bit dtype that holds every one of the values exactly; float32 if there is none.
DType narrowest_exact_dtype(std::span<const float> values);

/// Keeps the upper half of each float, which is exact for one that bfloat16 can hold.
void truncate(std::span<const float> from, BFloat16* to);

}  // namespace netlift::kernels
