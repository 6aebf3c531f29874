#pragma once

#include <vector>

#include "tensor/shape.h"

namespace netlift {

/// What is known of a tensor that has one of these two shapes, such as the result of a branch or a
/// value that a loop changes. Only the fixed sizes on which both agree are kept.
inline Shape common_shape(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return Shape::unranked();
  std::vector<Dim> dims = a.without_symbols().dims();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) dims[axis] = Dim::unknown();
  }
  return dims;
}

}  // namespace netlift
