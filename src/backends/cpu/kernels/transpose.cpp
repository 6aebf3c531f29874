#include "backends/cpu/kernels/transpose.h"

#include <algorithm>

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

// Copies some rows of one plane. `from` and `to` point at the first of them.
void copy_band(const PlaneWalk& walk, const float* from, float* to, std::int64_t rows) {
  const std::int64_t from_row = walk.strides[0].row;
  const std::int64_t from_column = walk.strides[0].column;
  const std::int64_t to_row = walk.strides[1].row;
  const std::int64_t columns = walk.columns;
  if (from_column == 1) {
    for (std::int64_t row = 0; row < rows; ++row) {
      std::copy_n(from + row * from_row, columns, to + row * to_row);
    }
    return;
  }
  const std::int64_t tiled_rows = from_row == 1 ? rows / 4 * 4 : 0;
  const std::int64_t tiled_columns = columns / 4 * 4;
  for (std::int64_t column = 0; column < tiled_columns; column += 4) {
    for (std::int64_t row = 0; row < tiled_rows; row += 4) {
      transpose_4x4(from + column * from_column + row, from_column, to + row * to_row + column,
                    to_row);
    }
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = row < tiled_rows ? tiled_columns : 0; column < columns; ++column) {
      to[row * to_row + column] = from[row * from_row + column * from_column];
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(copy_band);

PlaneWalk plan_rearranging(std::span<const std::int64_t> shape, const Extents& source_strides) {
  PlaneWalk walk = walk_in_planes(shape, std::array{source_strides, strides_of(shape)});
  // With the source's dense axis as the rows, both sides of a plane touch whole cache lines.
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

void rearrange(const PlaneWalk& walk, const float* from, float* to, ThreadPool& pool) {
  constexpr std::int64_t band_rows = 16;  // One cache line of the source.
  const std::int64_t bands = ceil_div(walk.rows, band_rows);
  pool.split(product(walk.planes) * bands, band_rows * walk.columns, [&](Range range) {
    for (std::int64_t index = range.begin; index < range.end; ++index) {
      const std::int64_t plane = index / bands;
      const std::int64_t row = index % bands * band_rows;
      const float* source = from + walk.plane_offset(0, plane) + row * walk.strides[0].row;
      float* target = to + walk.plane_offset(1, plane) + row * walk.strides[1].row;
      HWY_DYNAMIC_DISPATCH(copy_band)(walk, source, target, std::min(band_rows, walk.rows - row));
    }
  });
}

}  // namespace netlift::kernels
#endif
