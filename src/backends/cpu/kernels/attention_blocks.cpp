// Attention for a block of rows at a time.
//
// The rows lie across the lanes of the vectors: queries, scores and results are all held
// transposed. So the softmax never sums across a vector, and keys and values are only ever
// broadcast one float at a time, which needs no packing.

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>

#include "backends/cpu/kernels/attention.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/attention_blocks.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/attention_masks-inl.h"
#include "backends/cpu/kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

// A tile's sums take three quarters of the registers.
constexpr int sum_rows = 6;
constexpr int block_vectors = registers / 8;
constexpr int block_rows = block_vectors * lanes;

// A matrix of which one element at a time is broadcast.
struct Scalars {
  const float* data;
  std::int64_t row_stride;
  std::int64_t depth_stride;
};

// sums = sums * carry + scalars * columns, for `rows` rows. Without a carry the sums start at zero.
template <int rows, int vectors>
HWY_INLINE void multiply_across(Scalars scalars, const float* columns, std::int64_t depth,
                                const float* carry, float* sums) {
  constexpr int width = vectors * lanes;
  Vector tile[rows][vectors];
  NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
      tile[r][v] =
          carry == nullptr ? zeros() : load(sums + r * width + v * lanes) * load(carry + v * lanes);
    }
  }
  for (; depth > 0; --depth, columns += width, scalars.data += scalars.depth_stride) {
    Vector column[vectors];
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) column[v] = load(columns + v * lanes);
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
      const Vector x = splat(scalars.data[r * scalars.row_stride]);
      NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) tile[r][v] =
          hn::MulAdd(x, column[v], tile[r][v]);
    }
  }
  NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v)
        store(tile[r][v], sums + r * width + v * lanes);
  }
}

// The same for any number of rows.
template <int vectors>
HWY_NOINLINE void multiply_all_across(Scalars scalars, std::int64_t rows, const float* columns,
                                      std::int64_t depth, const float* carry, float* sums) {
  while (rows > 0) {
    // Eight rows are better as four and four than as six and two.
    const int taken = rows >= sum_rows && rows != 8 ? sum_rows : rows >= 4 ? 4 : rows >= 2 ? 2 : 1;
    if (taken == sum_rows) multiply_across<sum_rows, vectors>(scalars, columns, depth, carry, sums);
    if (taken == 4) multiply_across<4, vectors>(scalars, columns, depth, carry, sums);
    if (taken == 2) multiply_across<2, vectors>(scalars, columns, depth, carry, sums);
    if (taken == 1) multiply_across<1, vectors>(scalars, columns, depth, carry, sums);
    rows -= taken;
    scalars.data += taken * scalars.row_stride;
    sums += taken * vectors * lanes;
  }
}

// The softmax of the keys so far, for each row.
struct RunningSoftmax {
  RunningSoftmax() {
    // Not minus infinity, so that subtracting it from a masked score does not give NaN.
    largest.fill(std::numeric_limits<float>::lowest());
  }

  std::array<float, block_rows> largest;
  std::array<float, block_rows> total{};
  // What the results so far must be multiplied by, now that the largest score has grown.
  std::array<float, block_rows> carry{};
};

// Turns a tile's scores into weights that are not yet divided by their total.
template <int vectors>
HWY_INLINE void update_softmax(RunningSoftmax& softmax, float* scores, std::int64_t keys) {
  constexpr int width = vectors * lanes;
  Vector largest[vectors];
  Vector total[vectors];
  NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) largest[v] = load(&softmax.largest[v * lanes]);
  for (std::int64_t key = 0; key < keys; ++key) {
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) largest[v] =
        hn::Max(load(scores + key * width + v * lanes), largest[v]);
  }
  NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
    const Vector carry = decay(largest[v] - load(&softmax.largest[v * lanes]));
    store(carry, &softmax.carry[v * lanes]);
    store(largest[v], &softmax.largest[v * lanes]);
    total[v] = load(&softmax.total[v * lanes]) * carry;
  }
  for (std::int64_t key = 0; key < keys; ++key) {
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
      float* const score = scores + key * width + v * lanes;
      const Vector weight = decay(largest[v] - load(score));
      store(weight, score);
      total[v] += weight;
    }
  }
  NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) store(total[v], &softmax.total[v * lanes]);
}

HWY_INLINE void copy_scaled(const float* from, float factor, float* to, std::int64_t size) {
  for_each_vector(size, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    store(load(from + at, count) * splat(factor), to + at, count);
  });
}

void prefetch_rows(const MatrixView& matrix, Range rows) {
  for (std::int64_t row = rows.begin; row < std::min(rows.end, matrix.rows); ++row) {
    for (std::int64_t column = 0; column < matrix.columns; column += 16)
      __builtin_prefetch(matrix.row(row) + column, 0, 2);
  }
}

template <int vectors>
void attend_block(const AttentionHead& head, Range rows, MaskScanner& scanner, float* scratch) {
  constexpr int width = vectors * lanes;
  const Attention& shape = head.shape;
  const MatrixView keys = head.keys();
  const MatrixView values = head.values();
  float* const queries = scratch;
  float* const results = queries + shape.depth * width;
  float* const scores = results + shape.value_depth * width;
  // Before and after the tiles, their memory holds the block's rows on their way in and out.
  float* const dense_rows = scores;

  std::array<RowKeys, width> row_keys;
  Range live{shape.keys, 0};
  std::fill_n(queries, (shape.depth + shape.value_depth) * width, 0.0F);
  for (std::int64_t at = 0; at < rows.size(); ++at) {
    copy_scaled(head.query(rows.begin + at), shape.scale, dense_rows + at * shape.depth,
                shape.depth);
    row_keys[at] = scanner.keys_of(rows.begin + at);
    live = {std::min(live.begin, row_keys[at].live.begin),
            std::max(live.end, row_keys[at].live.end)};
  }
  transpose_matrix({dense_rows, rows.size(), shape.depth, shape.depth}, queries, width);

  RunningSoftmax softmax;
  for (std::int64_t first = live.begin; first < live.end; first += Attention::tile_keys) {
    const Range tile{first, std::min(live.end, first + Attention::tile_keys)};
    prefetch_rows(values, tile);
    multiply_all_across<vectors>({keys.row(first), keys.stride, 1}, tile.size(), queries,
                                 shape.depth, nullptr, scores);
    prefetch_rows(keys, {tile.end, tile.end + Attention::tile_keys});
    for (std::int64_t at = 0; at < rows.size(); ++at) {
      const Range plain = row_keys[at].plain;
      if (tile.begin >= plain.begin && tile.end <= plain.end) continue;
      const std::int64_t begin =
          tile.begin >= plain.begin ? std::max(tile.begin, plain.end) : tile.begin;
      head.mask_scores(rows.begin + at, {begin, tile.end}, scores + (begin - first) * width + at,
                       width);
    }
    update_softmax<vectors>(softmax, scores, tile.size());
    multiply_all_across<vectors>({values.row(first), 1, values.stride}, shape.value_depth, scores,
                                 tile.size(), softmax.carry.data(), results);
  }

  transpose_matrix({results, shape.value_depth, rows.size(), width}, dense_rows, shape.value_depth);
  std::bitset<width> is_special;
  for (std::int64_t at = 0; at < rows.size(); ++at) {
    is_special[at] = row_keys[at].is_special || !(softmax.total[at] > 0);
    copy_scaled(dense_rows + at * shape.value_depth, 1 / softmax.total[at],
                head.output(rows.begin + at), shape.value_depth);
  }
  for (std::int64_t at = 0; at < rows.size() && is_special.any(); ++at) {
    if (is_special[at]) attend_rows(head, {rows.begin + at, rows.begin + at + 1}, scratch);
  }
}

template <int vectors = block_vectors>
void attend_narrowest_block(const AttentionHead& head, Range rows, MaskScanner& scanner,
                            float* scratch) {
  if constexpr (vectors > 1) {
    if (rows.size() <= (vectors - 1) * lanes)
      return attend_narrowest_block<vectors - 1>(head, rows, scanner, scratch);
  }
  attend_block<vectors>(head, rows, scanner, scratch);
}

}  // namespace

void attend_some_blocks(const AttentionHead& head, Range blocks, float* scratch) {
  MaskScanner scanner(head);
  const std::int64_t all_rows = head.shape.rows();
  const Range vectors{0, ceil_div(all_rows, lanes)};
  for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
    const Range part = vectors.part(block, head.shape.blocks);
    // A block is one piece, unless it was planned for another instruction set.
    const std::int64_t end = std::min(part.end * lanes, all_rows);
    for (std::int64_t first = part.begin * lanes; first < end; first += block_rows) {
      attend_narrowest_block(head, {first, std::min(end, first + block_rows)}, scanner, scratch);
    }
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(attend_some_blocks);

void attend_blocks(const AttentionHead& head, Range blocks, float* scratch) {
  HWY_DYNAMIC_DISPATCH(attend_some_blocks)(head, blocks, scratch);
}

}  // namespace netlift::kernels
#endif
