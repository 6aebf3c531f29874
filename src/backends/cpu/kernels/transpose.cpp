#include "backends/cpu/kernels/transpose.h"

#include <algorithm>

#include "backends/cpu/kernels/copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/transpose.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE void transpose_4x4(const float* from, std::int64_t from_stride, float* to,
                              std::int64_t to_stride) {
#if HWY_TARGET == HWY_SCALAR
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) {
      to[row * to_stride + column] = from[column * from_stride + row];
    }
  }
#else
  const hn::Full128<float> four;
  const auto a = hn::LoadU(four, from);
  const auto b = hn::LoadU(four, from + from_stride);
  const auto c = hn::LoadU(four, from + 2 * from_stride);
  const auto d = hn::LoadU(four, from + 3 * from_stride);
  const auto ac_low = hn::InterleaveLower(four, a, c);
  const auto bd_low = hn::InterleaveLower(four, b, d);
  const auto ac_high = hn::InterleaveUpper(four, a, c);
  const auto bd_high = hn::InterleaveUpper(four, b, d);
  hn::StoreU(hn::InterleaveLower(four, ac_low, bd_low), four, to);
  hn::StoreU(hn::InterleaveUpper(four, ac_low, bd_low), four, to + to_stride);
  hn::StoreU(hn::InterleaveLower(four, ac_high, bd_high), four, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(four, ac_high, bd_high), four, to + 3 * to_stride);
#endif
}

}  // namespace

// Transposes in tiles of 4 x 4, so `rows` and `columns` must be multiples of 4. They are the sizes
// of the result.
void transpose_tiles(const float* from, std::int64_t from_stride, float* to, std::int64_t to_stride,
                     std::int64_t rows, std::int64_t columns) {
  for (std::int64_t column = 0; column < columns; column += 4) {
    for (std::int64_t row = 0; row < rows; row += 4) {
      transpose_4x4(from + column * from_stride + row, from_stride, to + row * to_stride + column,
                    to_stride);
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(transpose_tiles);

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
    HWY_DYNAMIC_DISPATCH(transpose_tiles)
    (reinterpret_cast<const float*>(from), from_column, reinterpret_cast<float*>(to), to_row,
     tiled_rows, tiled_columns);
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
#endif
