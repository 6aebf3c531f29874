#pragma once

#include <cstdint>

#include "compose/wire.h"

// Small compositions with which operators compute indices and change layout.

namespace netlift::ops {

/// A tensor of one element as a scalar.
Wire as_scalar(Wire x);
/// One of x's sizes as an int64 scalar.
Wire length_of(Wire x, std::int64_t axis);
/// 0, 1, ... short of `count`, which has one element.
Wire count_up_to(Wire count);
/// [rows, columns]: each element's column less its row, which is how far above the main diagonal it
/// lies. The two counts have one element each and one dtype, which the result has too.
Wire diagonal_numbers(Wire rows, Wire columns);
/// A vector with axes of size 1 after it, so that it broadcasts along `axis` of `rank` axes.
Wire along(Wire vector, std::int64_t axis, int rank);
/// `value` in the shape of x.
Wire spread_like(Wire value, Wire x);
/// Each element's own index along an axis of x, as int64 in x's shape.
Wire own_indices(Wire x, int axis);

/// Between [batch, channels, spatial...] and [batch, spatial..., channels], for `rank` axes.
Wire channels_last(Wire x, int rank);
Wire channels_first(Wire x, int rank);

}  // namespace netlift::ops
