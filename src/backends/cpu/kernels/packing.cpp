#include "backends/cpu/kernels/packing.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/kernels/matrix_view.h"

namespace netlift::kernels {
namespace {

// A band of rows is read across before the next, so that both sides stay sequential.
constexpr std::int64_t band_rows = 16;

template <class Element, class CopyRow>
void pack_matrices(const MatrixLayout& layout, Element* packed, Range matrices, CopyRow copy_row) {
  const std::int64_t padding = layout.panels() * panel_width - layout.columns;
  for (std::int64_t matrix = matrices.begin; matrix < matrices.end; ++matrix) {
    const std::int64_t first = layout.offset + matrix * layout.matrix_stride;
    for (std::int64_t band = 0; band < layout.depth; band += band_rows) {
      for (std::int64_t column = 0; column < layout.columns; column += panel_width) {
        const std::int64_t in_row = (first + column) % layout.row_stride;
        const bool is_whole = column + panel_width <= layout.columns;
        for (std::int64_t row = band; row < std::min(band + band_rows, layout.depth); ++row) {
          const std::int64_t from = first + row * layout.row_stride + column;
          Element* to =
              packed + matrix * layout.packed_size() + column * layout.depth + row * panel_width;
          if (is_whole) {
            copy_row(from, in_row, to, panel_width);
          } else {
            copy_row(from, in_row, to, panel_width - padding);
            std::fill_n(to + panel_width - padding, padding, Element{});
          }
        }
      }
    }
  }
}

template <class Element>
void pack_unscaled(const MatrixLayout& layout, const Element* source, Element* packed,
                   Range matrices) {
  pack_matrices(layout, packed, matrices,
                [=](std::int64_t from, std::int64_t /*column*/, Element* to, std::int64_t count) {
                  std::memcpy(to, source + from, count * sizeof(Element));
                });
}

void pack_transposed(const MatrixLayout& layout, const float* source, float* packed,
                     Range matrices) {
  for (std::int64_t matrix = matrices.begin; matrix < matrices.end; ++matrix) {
    for (std::int64_t column = 0; column < layout.columns; column += panel_width) {
      const float* const from =
          source + layout.offset + matrix * layout.matrix_stride + column * layout.row_stride;
      float* const panel = packed + matrix * layout.packed_size() + column * layout.depth;
      const std::int64_t width = std::min(panel_width, layout.columns - column);
      if (width < panel_width) std::fill_n(panel, layout.depth * panel_width, 0.0F);
      transpose_matrix({from, width, layout.depth, layout.row_stride}, panel, panel_width);
    }
  }
}

}  // namespace

void pack(const MatrixLayout& layout, const float* source, float* packed, Range matrices,
          const float* scales) {
  if (layout.is_transposed) return pack_transposed(layout, source, packed, matrices);
  if (scales == nullptr) return pack_unscaled(layout, source, packed, matrices);
  pack_matrices(
      layout, packed, matrices,
      [=](std::int64_t from, std::int64_t column, float* __restrict to, std::int64_t count) {
        for (std::int64_t at = 0; at < count; ++at)
          to[at] = source[from + at] * scales[column + at];
      });
}

void pack(const MatrixLayout& layout, const std::uint16_t* source, std::uint16_t* packed,
          Range matrices) {
  pack_unscaled(layout, source, packed, matrices);
}

}  // namespace netlift::kernels
