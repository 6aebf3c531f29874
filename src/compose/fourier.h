#pragma once

#include "compose/wire.h"
#include "ops/fourier.h"

namespace netlift {

/// x cut to this size along an axis, or padded to it with `fill` or with zeros.
Wire fitted(Wire x, std::int64_t axis, std::int64_t size, Wire fill = {});

/// The transform of `size` real numbers along the last axis: the half that the other half mirrors.
Wire real_fourier(Wire x, std::int64_t size);

/// The `size` real numbers along the last axis that have this half of a spectrum.
Wire inverse_real_fourier(Wire z, std::int64_t size);

}  // namespace netlift
