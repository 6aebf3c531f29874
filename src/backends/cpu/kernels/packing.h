#pragma once

#include <cstdint>

#include "backends/cpu/kernels/range.h"
#include "tensor/extents.h"

namespace netlift::kernels {

/// The right-hand side of a product is stored as panels of [depth, panel_width], the last padded
/// with zeros. A row of a panel is one cache line and a whole number of vectors on every
/// instruction set, so all of them share the layout.
inline constexpr std::int64_t panel_width = 16;

/// Where some matrices of [depth, columns] lie in an array.
struct MatrixLayout {
  std::int64_t count = 1;
  std::int64_t depth;
  std::int64_t columns;
  /// The elements between neighbouring rows, and between neighbouring matrices.
  std::int64_t row_stride;
  std::int64_t matrix_stride = 0;
  std::int64_t offset = 0;
  /// The array is a 3x3 kernel, and the matrices are the points of its Winograd transform.
  bool is_winograd = false;
  /// If it is not 0, the kernel has this many taps along one axis instead.
  std::int64_t winograd_taps = 0;
  /// The array holds each matrix transposed, and `row_stride` lies between its columns. Such a
  /// matrix is float32 and has no scales.
  bool is_transposed = false;

  std::int64_t panels() const { return ceil_div(columns, panel_width); }
  /// The elements in one packed matrix.
  std::int64_t packed_size() const { return panels() * depth * panel_width; }

  auto operator<=>(const MatrixLayout&) const = default;
};

/// Packs a range of the matrices. `packed` has room for all of them, one after another.
/// `scales`, if given, is as long as a row of the array and multiplies each.
void pack(const MatrixLayout& layout, const float* source, float* packed, Range matrices,
          const float* scales = nullptr);
/// The same for float16 or bfloat16, by their bits.
void pack(const MatrixLayout& layout, const std::uint16_t* source, std::uint16_t* packed,
          Range matrices);

}  // namespace netlift::kernels
