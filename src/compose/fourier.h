#pragma once

#include "compose/wire.h"
#include "ops/fourier.h"

namespace netlift {

/// x cut to this size along an axis, or padded to it with `fill` or with zeros.
Wire crop_or_pad(Wire x, std::int64_t axis, std::int64_t size, Wire fill = {});

/// NumPy's rfft along the last axis: the first size / 2 + 1 bins of the transform of `size`
/// numbers.
Wire real_fourier(Wire x, std::int64_t size);

/// NumPy's irfft along the last axis, which gives `size` real numbers.
Wire inverse_real_fourier(Wire z, std::int64_t size);

}  // namespace netlift
