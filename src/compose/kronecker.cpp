#include "compose/kronecker.h"

#include <algorithm>

#include "compose/shapes.h"

namespace netlift {

// Interleaving the two tensors' axes makes their broadcast product the result, but for its shape.
Wire kronecker(Wire a, Wire b) {
  const int rank = std::max(a.rank(), b.rank());
  a = unsqueeze(a, axis_range(0, rank - a.rank()));
  b = unsqueeze(b, axis_range(0, rank - b.rank()));
  Axes even;
  Axes odd;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    even.push_back(2 * axis);
    odd.push_back(2 * axis + 1);
  }
  return reshape(unsqueeze(a, odd) * unsqueeze(b, even), {shape_of(a) * shape_of(b)});
}

}  // namespace netlift
