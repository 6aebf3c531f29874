#include "backends/cpu/kernels/chain.h"

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/kernels/elementwise.h"

namespace netlift::kernels {

struct Chain::Block {
  std::int64_t plane;
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows;
  std::int64_t columns;
};

struct Chain::Workspace {
  alignas(64) float values[most_operands + most_links][block_size];
  // What each operand's buffer holds. A bias or a scalar is spread out once, not for every block.
  std::array<const float*, most_operands> spread_from{};
  std::array<std::int64_t, most_operands> spread_size{};
};

Chain::Chain(std::span<const std::int64_t> shape,
             std::span<const std::vector<std::int64_t>> operand_shapes, std::vector<Link> links)
    : links_(std::move(links)) {
  std::vector<Extents> strides;
  for (const auto& operand : operand_shapes) {
    strides.push_back(broadcast_strides(operand, static_cast<int>(shape.size())));
  }
  walk_ = walk_in_planes(shape, strides);
  block_rows_ = std::max<std::int64_t>(1, block_size / walk_.columns);
}

Chain::Block Chain::first_block_of(Range elements) const {
  const auto [line, column] = std::div(elements.begin, walk_.columns);
  const auto [plane, row] = std::div(line, walk_.rows);
  const std::int64_t columns = std::min({block_size, walk_.columns - column, elements.size()});
  const std::int64_t rows =
      columns < walk_.columns
          ? 1
          : std::min({block_rows_, walk_.rows - row, elements.size() / columns});
  return {plane, row, column, rows, columns};
}

// Returns the operand's elements for the block as a flat array.
const float* Chain::fetch(int operand, const float* data, const Block& block,
                          Workspace& space) const {
  const PlaneWalk::Strides& strides = walk_.strides[operand];
  data += walk_.plane_offset(operand, block.plane) + block.row * strides.row +
          block.column * strides.column;
  if (strides.column == 1 && (block.rows == 1 || strides.row == walk_.columns)) return data;

  float* spread = space.values[operand];
  const std::int64_t size = block.rows * block.columns;
  if (space.spread_from[operand] == data && space.spread_size[operand] >= size) return spread;
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const float* from = data + row * strides.row;
    if (strides.column == 0) {
      std::fill_n(spread + row * block.columns, block.columns, *from);
    } else {
      std::copy_n(from, block.columns, spread + row * block.columns);
    }
  }
  space.spread_from[operand] = data;
  space.spread_size[operand] = size;
  return spread;
}

void Chain::run(const std::array<const float*, most_operands>& operands, float* output,
                Range elements) const {
  Workspace space;
  std::array<const float*, most_operands + most_links> values{};
  while (elements.size() > 0) {
    const Block block = first_block_of(elements);
    for (int operand = 0; operand < std::ssize(walk_.strides); ++operand) {
      values[operand] = fetch(operand, operands[operand], block, space);
    }
    const std::int64_t size = block.rows * block.columns;
    int slot = most_operands;
    for (const Link& link : links_) {
      float* result = &link == &links_.back() ? output + elements.begin : space.values[slot];
      if (const auto* binary = std::get_if<BinaryFunction>(&link.function)) {
        apply(*binary, values[link.a], values[link.b], result, size);
      } else if (const auto* unary = std::get_if<UnaryFunction>(&link.function)) {
        apply(*unary, values[link.a], result, size);
      } else {
        apply(std::get<Activation>(link.function), values[link.a], result, size);
      }
      values[slot++] = result;
    }
    elements.begin += size;
  }
}

}  // namespace netlift::kernels
