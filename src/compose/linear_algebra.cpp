#include "compose/linear_algebra.h"

#include <algorithm>

#include "compose/coordinates.h"
#include "compose/diagonal.h"
#include "compose/shapes.h"

namespace netlift {

Wire identity_like(Wire x) {
  return broadcast_like(eye(size_of(x, -2), size_of(x, -1), x.dtype()), x);
}

// Exponentiation by squaring.
Wire matrix_power(Wire x, std::int64_t exponent) {
  Wire base = exponent < 0 ? matrix_inverse(x) : x;
  Wire result;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) result = result ? matmul(result, base) : base;
    base = matmul(base, base);
  }
  return result ? result : identity_like(base);
}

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
