#include "backends/cpu/kernels/plane_walk.h"

#include <algorithm>
#include <cstdlib>

namespace netlift::kernels {

PlaneWalk::Block PlaneWalk::first_block_of(Range elements) const {
  const auto [line, column] = std::div(elements.begin, columns);
  const auto [plane, row] = std::div(line, rows);
  const std::int64_t width = std::min(columns - column, elements.size());
  const std::int64_t height = width < columns ? 1 : std::min(rows - row, elements.size() / width);
  return {plane, row, column, height, width};
}

PlaneWalk walk_in_planes(std::span<const std::int64_t> shape, std::span<const Extents> strides) {
  PlaneWalk walk;
  walk.strides.resize(strides.size());
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) continue;
    bool continues = true;
    for (std::size_t array = 0; array < strides.size(); ++array) {
      continues = continues && walk.strides[array].column == strides[array][axis] * shape[axis];
    }
    if (!continues) {
      if (walk.rows != 1) walk.planes.push_back(walk.rows);
      for (PlaneWalk::Strides& each : walk.strides) {
        if (walk.rows != 1) each.planes.push_back(each.row);
        each.row = each.column;
      }
      walk.rows = std::exchange(walk.columns, 1);
    }
    walk.columns *= shape[axis];
    for (std::size_t array = 0; array < strides.size(); ++array) {
      walk.strides[array].column = strides[array][axis];
    }
  }
  return walk;
}

void swap_rows_with(PlaneWalk& walk, int plane_axis) {
  std::swap(walk.rows, walk.planes[plane_axis]);
  for (PlaneWalk::Strides& each : walk.strides) std::swap(each.row, each.planes[plane_axis]);
}

}  // namespace netlift::kernels
