#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/extents.h"

namespace netlift::kernels {

/// One shape in several strided arrays, seen as [planes..., rows, columns] with as few axes as the
/// strides allow. Any plane can be found from its number, so that threads can share the walk.
struct PlaneWalk {
  struct Strides {
    Extents planes;
    std::int64_t row = 0;
    std::int64_t column = 0;
  };

  /// Where a plane starts in one of the arrays.
  std::int64_t plane_offset(int array, std::int64_t plane) const {
    std::int64_t offset = 0;
    for (int axis = planes.size() - 1; axis >= 0; --axis) {
      offset += plane % planes[axis] * strides[array].planes[axis];
      plane /= planes[axis];
    }
    return offset;
  }

  Extents planes;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::vector<Strides> strides;
};

PlaneWalk walk_in_planes(std::span<const std::int64_t> shape, std::span<const Extents> strides);

/// Moves a plane axis to where the rows are, and the rows to its place.
void swap_rows_with(PlaneWalk& walk, int plane_axis);

}  // namespace netlift::kernels
