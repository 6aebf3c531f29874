#include "backends/cpu/kernels/attention.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/cpu/kernels/along_axis.h"

namespace netlift::kernels {
namespace {

bool is_zeroed(const Attention& shape, std::span<const float> scores) {
  if (!shape.zeroes_unreachable_rows && !shape.zeroes_nan_rows) return false;
  float largest = 0;
  reduce(Reduction::max, {1, std::ssize(scores), 1}, scores.data(), &largest, {0, 1});
  return shape.zeroes_nan_rows ? !std::isfinite(largest) : largest == -HUGE_VALF;
}

// Turns a row's scores into its weights.
void weigh_row(const AttentionHead& head, std::int64_t row, std::span<float> scores) {
  const Attention& shape = head.shape;
  head.mask_scores(row, {0, shape.keys}, scores.data(), 1);
  if (is_zeroed(shape, scores)) {
    std::ranges::fill(scores, 0.0F);
    return;
  }
  softmax(false, {1, shape.keys, 1}, scores.data(), scores.data(), {0, 1});
  if (!shape.zeroes_masked_weights) return;
  const bool* const mask = head.mask(row);
  for (std::int64_t key = 0; key < shape.keys; ++key) {
    if (!mask[key * shape.mask.key]) scores[key] = 0;
  }
}

}  // namespace

std::int64_t attention_block_rows(int lanes, int registers) {
  return std::min<std::int64_t>(Attention::most_block_rows, lanes * (registers / 8));
}

void Attention::cut_into_parts(const Target& target) {
  // In a block the rows lie across the lanes, so below this most lanes would be idle.
  const bool has_few_rows = rows() <= std::max(1, target.lanes / 2);
  blocks =
      has_few_rows ? 0 : ceil_div(rows(), attention_block_rows(target.lanes, target.registers));

  // A growing cache should not need more memory, and so a new layout of the arena, at every token.
  const auto room_for_keys =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(keys)));
  const std::int64_t for_rows = (has_few_rows ? rows() : 1) * (depth + value_depth + room_for_keys);
  const std::int64_t for_blocks =
      most_block_rows * (depth + value_depth + std::max({depth, value_depth, tile_keys}));
  part_scratch = ceil_div(std::max(for_rows, has_few_rows ? 0 : for_blocks), 16) * 16;

  // Reading the keys takes longer than multiplying them by fewer than four rows.
  const double cycles = static_cast<double>(product(heads) * std::max<std::int64_t>(rows(), 4)) *
                        static_cast<double>(keys * (depth + value_depth)) / (2 * target.lanes);
  const double worthwhile =
      std::min(cycles / ThreadPool::least_shared_cycles, 4.0 * target.threads);
  parts = target.threads == 1 ? 1
                              : std::clamp(static_cast<std::int64_t>(worthwhile), std::int64_t{1},
                                           product(heads) * std::max<std::int64_t>(blocks, 1));
}

AttentionHead::AttentionHead(const Attention& attention, const AttentionOperands& whole,
                             std::int64_t index)
    : shape(attention), operands_(whole) {
  Extents position = Extents::zeros(shape.heads.size());
  for (int axis = position.size() - 1; axis >= 0; index /= shape.heads[axis--]) {
    position[axis] = index % shape.heads[axis];
  }
  operands_.query += offset_of(position, shape.query.heads);
  operands_.key += offset_of(position, shape.key.heads);
  operands_.value += offset_of(position, shape.value.heads);
  operands_.output += offset_of(position, shape.output.heads);
  if (whole.bias != nullptr) operands_.bias += offset_of(position, shape.bias.heads);
  if (whole.mask != nullptr) operands_.mask += offset_of(position, shape.mask.heads);
}

void AttentionHead::mask_scores(std::int64_t row, Range some_keys, float* scores,
                                std::int64_t stride) const {
  if (const bool* const visible = mask(row)) {
    const float masked = shape.masked_score;
    const std::int64_t step = shape.mask.key;
    for (std::int64_t at = 0; at < some_keys.size(); ++at) {
      if (!visible[(some_keys.begin + at) * step]) scores[at * stride] = masked;
    }
  }
  if (const float* const added = bias(row)) {
    const std::int64_t step = shape.bias.key;
    for (std::int64_t at = 0; at < some_keys.size(); ++at) {
      scores[at * stride] += added[(some_keys.begin + at) * step];
    }
  }
}

void attend_rows(const AttentionHead& head, Range rows, float* scratch) {
  const Attention& shape = head.shape;
  float* const queries = scratch;
  float* const results = queries + rows.size() * shape.depth;
  float* const scores = results + rows.size() * shape.value_depth;
  for (std::int64_t at = 0; at < rows.size(); ++at) {
    const float* const query = head.query(rows.begin + at);
    std::transform(query, query + shape.depth, queries + at * shape.depth,
                   [scale = shape.scale](float x) { return x * scale; });
  }
  multiply_few_rows_by_transposed(queries, rows.size(), head.keys(), scores);
  for (std::int64_t at = 0; at < rows.size(); ++at) {
    weigh_row(head, rows.begin + at,
              {scores + at * shape.keys, static_cast<std::size_t>(shape.keys)});
  }
  multiply_few_rows(scores, rows.size(), head.values(), results);
  for (std::int64_t at = 0; at < rows.size(); ++at) {
    std::copy_n(results + at * shape.value_depth, shape.value_depth, head.output(rows.begin + at));
  }
}

void attend(const Attention& attention, const AttentionOperands& operands, float* scratch,
            ThreadPool& pool) {
  const std::int64_t blocks = std::max<std::int64_t>(attention.blocks, 1);
  const Range all{0, product(attention.heads) * blocks};
  pool.share_parts(attention.parts, [&](std::int64_t part) {
    float* const own = scratch + part * attention.part_scratch;
    for (Range left = all.part(part, attention.parts); left.size() > 0;) {
      const AttentionHead head(attention, operands, left.begin / blocks);
      const std::int64_t first = left.begin % blocks;
      const Range taken{first, std::min(blocks, first + left.size())};
      if (attention.blocks == 0) {
        attend_rows(head, {0, attention.rows()}, own);
      } else {
        attend_blocks(head, taken, own);
      }
      left.begin += taken.size();
    }
  });
}

}  // namespace netlift::kernels
