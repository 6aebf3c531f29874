#include "backends/cpu/kernels/copy.h"

#include <cstring>

namespace netlift::kernels {
namespace {

// A memcpy of a constant size compiles to one move. Unlike an assignment, it is valid whatever the
// elements' real type and alignment are.
template <class Bits>
void copy_rows_of(MatrixSize size, StridedMatrix from, std::byte* to, std::int64_t to_stride) {
  constexpr std::int64_t bytes = sizeof(Bits);
  // For fewer elements than this, calling memcpy takes longer than the loop.
  constexpr std::int64_t long_row = 4;
  for (std::int64_t row = 0; row < size.rows; ++row) {
    const std::byte* source = from.first + row * from.row_stride * bytes;
    std::byte* target = to + row * to_stride * bytes;
    if (from.column_stride == 1 && size.columns >= long_row) {
      std::memcpy(target, source, size.columns * bytes);
    } else if (from.column_stride == 0) {
      Bits repeated;
      std::memcpy(&repeated, source, bytes);
      for (std::int64_t column = 0; column < size.columns; ++column) {
        std::memcpy(target + column * bytes, &repeated, bytes);
      }
    } else {
      for (std::int64_t column = 0; column < size.columns; ++column) {
        std::memcpy(target + column * bytes, source + column * from.column_stride * bytes, bytes);
      }
    }
  }
}

// `Size` is an integer, or an integral_constant so that each memcpy becomes one move.
template <class Size>
void gather_rows_of(const std::byte* table, std::span<const std::int64_t> rows, Size row_bytes,
                    std::byte* to) {
  for (const std::int64_t row : rows) {
    std::memcpy(to, table + row * row_bytes, row_bytes);
    to += row_bytes;
  }
}

template <class Index>
std::optional<BadIndex> flatten_positions_of(const Positions& positions,
                                             std::span<std::int64_t> numbers) {
  const auto* next = static_cast<const Index*>(positions.indices);
  for (std::int64_t& result : numbers) {
    std::int64_t number = 0;
    for (const std::int64_t size : positions.sizes) {
      const std::int64_t given = *next++;
      const std::int64_t index = given < 0 && positions.wraps_negative ? given + size : given;
      if (index < 0 || index >= size) return BadIndex{given, size};
      number = number * size + index;
    }
    result = number;
  }
  return std::nullopt;
}

template <std::int64_t count>
constexpr std::integral_constant<std::int64_t, count> constant_size;

}  // namespace

void copy_matrix(const MatrixSize& size, const StridedMatrix& from, std::byte* to,
                 std::int64_t to_stride) {
  switch (size.element_bytes) {
    case 1: return copy_rows_of<std::uint8_t>(size, from, to, to_stride);
    case 2: return copy_rows_of<std::uint16_t>(size, from, to, to_stride);
    case 4: return copy_rows_of<std::uint32_t>(size, from, to, to_stride);
    default: return copy_rows_of<std::uint64_t>(size, from, to, to_stride);
  }
}

void copy_strided(const PlaneWalk& walk, int element_bytes, const std::byte* from, std::byte* to,
                  Range elements) {
  const PlaneWalk::Strides& strides = walk.strides[0];
  while (elements.size() > 0) {
    const PlaneWalk::Block block = walk.first_block_of(elements);
    copy_matrix({block.rows, block.columns, element_bytes},
                {from + walk.block_offset(0, block) * element_bytes, strides.row, strides.column},
                to + elements.begin * element_bytes, block.columns);
    elements.begin += block.size();
  }
}

void gather_rows(const std::byte* table, std::span<const std::int64_t> rows, std::int64_t row_bytes,
                 std::byte* to) {
  switch (row_bytes) {
    case 1: return gather_rows_of(table, rows, constant_size<1>, to);
    case 2: return gather_rows_of(table, rows, constant_size<2>, to);
    case 4: return gather_rows_of(table, rows, constant_size<4>, to);
    case 8: return gather_rows_of(table, rows, constant_size<8>, to);
    default: return gather_rows_of(table, rows, row_bytes, to);
  }
}

std::optional<BadIndex> flatten_positions(const Positions& positions,
                                          std::span<std::int64_t> numbers) {
  return positions.are_int64 ? flatten_positions_of<std::int64_t>(positions, numbers)
                             : flatten_positions_of<std::int32_t>(positions, numbers);
}

}  // namespace netlift::kernels
