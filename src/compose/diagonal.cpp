#include "compose/diagonal.h"

#include <algorithm>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/shapes.h"
#include "tensor/extents.h"

namespace netlift {

Wire diagonal_offsets(Wire rows, Wire columns) {
  return arange(columns) - unsqueeze(arange(rows), {1});
}

Wire diagonal_offsets(Wire x) { return diagonal_offsets(size_of(x, -2), size_of(x, -1)); }

Wire eye(Wire rows, Wire columns, DType dtype) {
  return cast(equal(diagonal_offsets(rows, columns), 0), dtype);
}

Wire diagonal_matrices(Wire vectors, std::int64_t offset, Wire fill) {
  const Wire size = size_of(vectors, -1);
  const Wire matrices = select(eye(size, size, DType::boolean), unsqueeze(vectors, {-1}), fill);
  if (offset == 0) return matrices;
  const std::int64_t above = std::max<std::int64_t>(offset, 0);
  const std::int64_t below = std::max<std::int64_t>(checked_multiply(offset, -1), 0);
  return pad_axis(pad_axis(matrices, -2, below, above, fill), -1, above, below, fill);
}

Wire diagonal_positions(Wire x, std::int64_t offset) {
  const Wire columns = length_of(x, -1);
  const Wire column = maximum(x.integers({offset}), 0);
  const Wire row = column - x.integers({offset});
  const Wire steps = arange(maximum(minimum(length_of(x, -2) - row, columns - column), 0));
  return (steps + row) * columns + steps + column;
}

Wire diagonal_of(Wire x, std::int64_t offset) {
  require(x.rank() >= 2, "a tensor of the shape ", x.shape(), " has no diagonal");
  return take(merge_axes(x, x.rank() - 2, x.rank()), diagonal_positions(x, offset), -1);
}

Wire triangle_of(Wire x, bool is_upper, Wire offset) {
  const Wire offsets = diagonal_offsets(x);
  return only_where(is_upper ? offsets >= offset : offsets <= offset, x);
}

Wire band_part(Wire x, Wire lower, Wire upper) {
  const Wire offsets = diagonal_offsets(x);
  return only_where(((lower < 0) | (offsets >= -lower)) & ((upper < 0) | (offsets <= upper)), x);
}

}  // namespace netlift
