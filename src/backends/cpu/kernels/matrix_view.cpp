#include "backends/cpu/kernels/matrix_view.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/matrix_view.cpp"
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

void transpose_in_tiles(const MatrixView& from, float* to, std::int64_t to_stride) {
  const auto [data, rows, columns, stride] = from;
  const std::int64_t tiled_rows = rows / 4 * 4;
  const std::int64_t tiled_columns = columns / 4 * 4;
  for (std::int64_t row = 0; row < tiled_rows; row += 4) {
    for (std::int64_t column = 0; column < tiled_columns; column += 4) {
      transpose_4x4(data + row * stride + column, stride, to + column * to_stride + row, to_stride);
    }
  }
  for (std::int64_t column = 0; column < columns; ++column) {
    for (std::int64_t row = column < tiled_columns ? tiled_rows : 0; row < rows; ++row) {
      to[column * to_stride + row] = data[row * stride + column];
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(transpose_in_tiles);

void transpose_matrix(const MatrixView& from, float* to, std::int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(transpose_in_tiles)(from, to, to_stride);
}

}  // namespace netlift::kernels
#endif
