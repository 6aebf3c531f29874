#pragma once

#include <cstdint>

#include "backends/cpu/kernels/few_rows.h"
#include "backends/cpu/kernels/target.h"
#include "backends/cpu/kernels/thread_pool.h"
#include "tensor/extents.h"

namespace netlift::kernels {

/// The shape of softmax((mask ? scale * query * keyᵀ : masked_score) + bias) * value.
///
/// The work is divided by key/value head. A head has `group * queries` rows: each query, once for
/// every query head that shares it. So a cache is read once, however many query heads use it.
///
/// Many rows are taken in blocks, as in FlashAttention (Dao et al., 2022): the softmax is updated
/// as the keys pass by, and only a small tile of scores ever exists. A few rows, as in decoding,
/// are taken against all keys at once. Either way keys and values are read in place, with any
/// strides.
struct Attention {
  /// The most rows in a block, on any instruction set.
  static constexpr std::int64_t most_block_rows = 64;
  /// The keys in a tile of scores. With their values and the block's own arrays they stay in L1.
  static constexpr std::int64_t tile_keys = 48;

  /// Where an array's elements lie.
  struct Strides {
    Extents heads;
    /// Between the query heads of a group.
    std::int64_t member = 0;
    /// Between queries, or for the key and the value between keys.
    std::int64_t row = 0;
    /// For the bias and the mask, between keys: 1, or 0 where they broadcast.
    std::int64_t key = 0;
  };

  /// Decides how the work is cut. Call it last.
  void cut_into_parts(const Target& target);

  std::int64_t rows() const { return group * queries; }
  std::int64_t scratch_size() const { return parts * part_scratch; }

  /// The batch axes, with the key/value heads last.
  Extents heads;
  std::int64_t group = 1;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t depth;
  std::int64_t value_depth;
  Strides query, key, value, bias, mask, output;

  float scale;
  float masked_score;
  /// A row's weights become zeros if its scores are all minus infinity, or if they would be NaN.
  bool zeroes_unreachable_rows;
  bool zeroes_nan_rows;
  bool zeroes_masked_weights;

  /// The blocks of rows in each head; 0 if there are so few rows that they are taken at once.
  std::int64_t blocks = 0;
  std::int64_t parts = 1;
  std::int64_t part_scratch = 0;
};

struct AttentionOperands {
  const float* query;
  const float* key;
  const float* value;
  /// These two may be null.
  const float* bias;
  const bool* mask;
  float* output;
};

void attend(const Attention& attention, const AttentionOperands& operands, float* scratch,
            ThreadPool& pool);

/// The arrays of one key/value head.
class AttentionHead {
 public:
  AttentionHead(const Attention& attention, const AttentionOperands& whole, std::int64_t index);

  const float* query(std::int64_t row) const { return operands_.query + offset(shape.query, row); }
  float* output(std::int64_t row) const { return operands_.output + offset(shape.output, row); }
  /// Each is null if there is none.
  const float* bias(std::int64_t row) const {
    return operands_.bias != nullptr ? operands_.bias + offset(shape.bias, row) : nullptr;
  }
  const bool* mask(std::int64_t row) const {
    return operands_.mask != nullptr ? operands_.mask + offset(shape.mask, row) : nullptr;
  }
  MatrixView keys() const { return {operands_.key, shape.keys, shape.depth, shape.key.row}; }
  MatrixView values() const {
    return {operands_.value, shape.keys, shape.value_depth, shape.value.row};
  }

  /// Applies a row's mask and bias to its scores for some keys. The scores lie `stride` floats
  /// apart.
  void mask_scores(std::int64_t row, Range some_keys, float* scores, std::int64_t stride) const;

  const Attention& shape;

 private:
  // A query's rows are neighbours, so that the rows of a block see nearly the same keys.
  std::int64_t offset(const Attention::Strides& strides, std::int64_t row) const {
    if (shape.group == 1) return row * strides.row;
    return row / shape.group * strides.row + row % shape.group * strides.member;
  }

  AttentionOperands operands_;
};

/// Computes a few rows against all keys. This way knows every special case of the softmax.
void attend_rows(const AttentionHead& head, Range rows, float* scratch);

/// Computes some of a head's blocks of rows.
void attend_blocks(const AttentionHead& head, Range blocks, float* scratch);

/// The most rows in a block on this instruction set: as many as a tile's registers hold across.
std::int64_t attention_block_rows(int lanes, int registers);

}  // namespace netlift::kernels
