#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "backends/cpu/kernels/plane_walk.h"

// Kernels that move elements bit for bit, whatever their type. An element has 1, 2, 4 or 8 bytes,
// and strides are counted in elements.

namespace netlift::kernels {

struct MatrixSize {
  std::int64_t rows;
  std::int64_t columns;
  int element_bytes;
};

/// A stride may be negative, or 0 to repeat an element.
struct StridedMatrix {
  const std::byte* first;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// Copies a matrix into one whose rows are contiguous and `to_stride` elements apart.
void copy_matrix(const MatrixSize& size, const StridedMatrix& from, std::byte* to,
                 std::int64_t to_stride);

/// Fills a range of the dense array `to` from the walk's first array, which starts at `from`.
void copy_strided(const PlaneWalk& walk, int element_bytes, const std::byte* from, std::byte* to,
                  Range elements);

/// Copies the rows of `table` that have these numbers to `to`, one after another. A row may have
/// any number of bytes.
void gather_rows(const std::byte* table, std::span<const std::int64_t> rows, std::int64_t row_bytes,
                 std::byte* to);

/// Positions in an array, each given by one int32 or int64 index for each of its `sizes`.
struct Positions {
  const void* indices;
  bool are_int64;
  std::span<const std::int64_t> sizes;
  /// A negative index counts from the end; otherwise it is out of range.
  bool wraps_negative;
};

/// An index that is out of range for an axis of this size.
struct BadIndex {
  std::int64_t index;
  std::int64_t size;
};

/// Fills `numbers` with the positions' row-major numbers. Stops at the first bad index.
std::optional<BadIndex> flatten_positions(const Positions& positions,
                                          std::span<std::int64_t> numbers);

}  // namespace netlift::kernels
