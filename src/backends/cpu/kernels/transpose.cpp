#include "backends/cpu/kernels/transpose.h"

#include <algorithm>

#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/kernels/matrix_view.h"

namespace netlift::kernels {
namespace {

// Copies some rows of one plane. `from` and `to` point at the first of them.
void copy_rows(const PlaneWalk& walk, int element_bytes, const std::byte* from, std::byte* to,
               std::int64_t rows) {
  const std::int64_t from_row = walk.strides[0].row;
  const std::int64_t from_column = walk.strides[0].column;
  const std::int64_t to_row = walk.strides[1].row;
  const auto copy_from = [&](std::int64_t row, std::int64_t column, std::int64_t height) {
    if (height == 0 || column == walk.columns) return;
    copy_matrix(
        {height, walk.columns - column, element_bytes},
        {from + (row * from_row + column * from_column) * element_bytes, from_row, from_column},
        to + (row * to_row + column) * element_bytes, to_row);
  };
  const bool transposes_floats =
      element_bytes == sizeof(float) && from_row == 1 && from_column != 1;
  const std::int64_t tiled_rows = transposes_floats ? rows / 4 * 4 : 0;
  const std::int64_t tiled_columns = walk.columns / 4 * 4;
  if (tiled_rows > 0) {
    transpose_matrix({reinterpret_cast<const float*>(from), tiled_columns, tiled_rows, from_column},
                     reinterpret_cast<float*>(to), to_row);
  }
  copy_from(0, tiled_columns, tiled_rows);
  copy_from(tiled_rows, 0, rows - tiled_rows);
}

}  // namespace

PlaneWalk plan_rearranging(std::span<const std::int64_t> shape, const Extents& source_strides) {
  PlaneWalk walk = walk_in_planes(shape, std::array{source_strides, strides_of(shape)});
  // The axis along which the source is contiguous becomes the rows. Copying a group of rows then
  // reads whole cache lines, and writes whole cache lines too.
  for (int axis = 0; axis < walk.planes.size(); ++axis) {
    if (walk.strides[0].planes[axis] == 1) swap_rows_with(walk, axis);
  }
  return walk;
}

PlaneWalk plan_transposition(std::span<const std::int64_t> shape,
                             std::span<const std::int64_t> order) {
  const Extents strides = strides_of(shape);
  Extents new_shape;
  Extents new_strides;
  for (const std::int64_t axis : order) {
    const int source = resolve_axis(axis, strides.size());
    new_shape.push_back(shape[source]);
    new_strides.push_back(strides[source]);
  }
  return plan_rearranging(new_shape, new_strides);
}

void rearrange(const PlaneWalk& walk, const void* from, void* to, ThreadPool& pool,
               int element_bytes) {
  // In a transposition, this many rows of floats read one cache line from each row of the source.
  constexpr std::int64_t group_rows = 16;
  const std::int64_t groups = ceil_div(walk.rows, group_rows);
  pool.split(product(walk.planes) * groups, group_rows * walk.columns, [&](Range range) {
    for (std::int64_t index = range.begin; index < range.end; ++index) {
      const PlaneWalk::Block start{.plane = index / groups, .row = index % groups * group_rows};
      copy_rows(walk, element_bytes,
                static_cast<const std::byte*>(from) + walk.block_offset(0, start) * element_bytes,
                static_cast<std::byte*>(to) + walk.block_offset(1, start) * element_bytes,
                std::min(group_rows, walk.rows - start.row));
    }
  });
}

}  // namespace netlift::kernels
