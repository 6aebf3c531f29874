#include "backends/cpu/kernels/few_rows.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/few_rows.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

// The rows of b that all rows of a meet before the next are read, so that they are still in L1.
constexpr std::int64_t block_rows = 32;
// This many sums at once hide the latency of a multiply-add.
constexpr int chains = 4;

// Fetches the row that lies a block ahead. The rows may be too far apart for the hardware to guess.
HWY_INLINE void prefetch_ahead(const MatrixView& b, std::int64_t row, std::int64_t column) {
  if (row + block_rows < b.rows) __builtin_prefetch(b.row(row + block_rows) + column);
}

template <int count>
HWY_INLINE void dot_products(const float* a, const MatrixView& b, std::int64_t first,
                             float* output) {
  Vector sums[count];
  NETLIFT_UNROLL for (Vector& sum : sums) sum = zeros();
  for_each_vector(b.columns, [&](std::int64_t at, std::int64_t width) NETLIFT_INLINE_LAMBDA {
    const Vector x = load(a + at, width);
    NETLIFT_UNROLL for (int i = 0; i < count; ++i) {
      prefetch_ahead(b, first + i, at);
      sums[i] = hn::MulAdd(x, load(b.row(first + i) + at, width), sums[i]);
    }
  });
  NETLIFT_UNROLL for (int i = 0; i < count; ++i) output[first + i] = sum_of_lanes(sums[i]);
}

// Adds some rows of b, weighted by a, to `count` vectors of the output. The last has `width`
// floats.
template <int count>
HWY_INLINE void add_weighted_rows(const float* a, const MatrixView& b, std::int64_t begin,
                                  std::int64_t end, std::int64_t column, std::int64_t width,
                                  float* output) {
  const auto width_of = [&](int i) { return i + 1 < count ? lanes : width; };
  Vector sums[count];
  NETLIFT_UNROLL for (int i = 0; i < count; ++i) sums[i] =
      load(output + column + i * lanes, width_of(i));
  for (std::int64_t row = begin; row < end; ++row) {
    const Vector weight = splat(a[row]);
    NETLIFT_UNROLL for (int i = 0; i < count; ++i) {
      prefetch_ahead(b, row, column + i * lanes);
      sums[i] = hn::MulAdd(weight, load(b.row(row) + column + i * lanes, width_of(i)), sums[i]);
    }
  }
  NETLIFT_UNROLL for (int i = 0; i < count; ++i)
      store(sums[i], output + column + i * lanes, width_of(i));
}

}  // namespace

void weigh_rows(const float* a, std::int64_t rows, const MatrixView& b, float* output) {
  std::fill_n(output, rows * b.columns, 0.0F);
  for (std::int64_t begin = 0; begin < b.rows; begin += block_rows) {
    const std::int64_t end = std::min(b.rows, begin + block_rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* const weights = a + row * b.rows;
      float* const sums = output + row * b.columns;
      std::int64_t column = 0;
      for (; column + chains * lanes <= b.columns; column += chains * lanes) {
        add_weighted_rows<chains>(weights, b, begin, end, column, lanes, sums);
      }
      for (; column < b.columns; column += lanes) {
        add_weighted_rows<1>(weights, b, begin, end, column, b.columns - column, sums);
      }
    }
  }
}

void dot_rows(const float* a, std::int64_t rows, const MatrixView& b, float* output) {
  for (std::int64_t begin = 0; begin < b.rows; begin += block_rows) {
    const std::int64_t end = std::min(b.rows, begin + block_rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::int64_t at = begin;
      for (; at + chains <= end; at += chains)
        dot_products<chains>(a + row * b.columns, b, at, output + row * b.rows);
      for (; at < end; ++at) dot_products<1>(a + row * b.columns, b, at, output + row * b.rows);
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(weigh_rows);
HWY_EXPORT(dot_rows);

void multiply_few_rows(const float* a, std::int64_t rows, const MatrixView& b, float* output) {
  HWY_DYNAMIC_DISPATCH(weigh_rows)(a, rows, b, output);
}

void multiply_few_rows_by_transposed(const float* a, std::int64_t rows, const MatrixView& b,
                                     float* output) {
  HWY_DYNAMIC_DISPATCH(dot_rows)(a, rows, b, output);
}

}  // namespace netlift::kernels
#endif
