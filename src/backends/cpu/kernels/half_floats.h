#pragma once

#include <span>

#include "netlift/dtype.h"

namespace netlift::kernels {

void widen(std::span<const Float16> from, float* to);

/// Rounds to the nearest. Returns false if a finite value was too large.
bool narrow(std::span<const float> from, Float16* to);

}  // namespace netlift::kernels
