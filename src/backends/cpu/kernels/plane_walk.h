#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/cpu/kernels/range.h"
#include "tensor/extents.h"

namespace netlift::kernels {

/// Describes a loop over one shape in several arrays, each of which has its own strides. Adjacent
/// axes are merged where all the strides allow it, and the result is seen as
/// [planes..., rows, columns]. Any position can be found from its number, so threads can each take
/// a part of the loop.
struct PlaneWalk {
  /// One array's strides, in elements.
  struct Strides {
    Extents planes;
    std::int64_t row = 0;
    std::int64_t column = 0;
  };

  /// Consecutive elements that form a rectangle: whole rows of one plane, or a part of one row.
  struct Block {
    std::int64_t size() const { return rows * columns; }

    std::int64_t plane;
    std::int64_t row;
    std::int64_t column;
    std::int64_t rows;
    std::int64_t columns;
  };

  /// The largest block at the start of a range of elements, which are numbered in row-major order.
  Block first_block_of(Range elements) const;

  /// Where a plane starts in one of the arrays.
  std::int64_t plane_offset(int array, std::int64_t plane) const {
    std::int64_t offset = 0;
    for (int axis = planes.size() - 1; axis >= 0; --axis) {
      offset += plane % planes[axis] * strides[array].planes[axis];
      plane /= planes[axis];
    }
    return offset;
  }

  /// Where a block starts in one of the arrays.
  std::int64_t block_offset(int array, const Block& block) const {
    return plane_offset(array, block.plane) + block.row * strides[array].row +
           block.column * strides[array].column;
  }

  Extents planes;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::vector<Strides> strides;
};

/// `strides` has an entry for each array.
PlaneWalk walk_in_planes(std::span<const std::int64_t> shape, std::span<const Extents> strides);

/// Exchanges the rows' axis with one of the planes' axes.
void swap_rows_with(PlaneWalk& walk, int plane_axis);

}  // namespace netlift::kernels
