#pragma once

#include "compose/wire.h"
#include "ops/unique.h"

namespace netlift {

/// The distinct slices of a tensor along an axis. All but `values` are int64 lists.
struct UniqueSlices {
  Wire values;
  /// Where each first occurs.
  Wire first_indices;
  /// For each of the tensor's slices, its index in `values`.
  Wire inverse;
  Wire counts;
};

/// The slices come in lexicographic order if `sorted`, and else in the order in which they first
/// occur. The sizes of x's other axes must be fixed.
UniqueSlices unique_slices(Wire x, std::int64_t axis, bool sorted);

}  // namespace netlift
