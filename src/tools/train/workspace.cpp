#include "tools/train/workspace.h"

#include "backends/cpu/kernels/transpose.h"
#include "base/allocate.h"

namespace netlift::train {

using kernels::panel_width;

float* Buffer::reserve(std::int64_t size) {
  if (size > capacity_) {
    check_limits(DType::float32, std::array{size});
    memory_ = allocate((size + panel_width) * std::int64_t{sizeof(float)});
    capacity_ = size;
    std::fill_n(data() + size, panel_width, 0.0F);
  }
  return data();
}

void Workspace::copy_transposed(const Matrix& transposed, float* output) {
  const std::array shape{transposed.rows, transposed.columns};
  const std::array<std::int64_t, 2> strides{1, transposed.rows};
  kernels::rearrange(kernels::plan_rearranging(shape, Extents(strides)), transposed.data, output,
                     pool);
}

const float* Workspace::packed(const Matrix& matrix) {
  const std::int64_t depth = matrix.rows;
  const std::int64_t panel_size = depth * panel_width;
  const std::int64_t panels = ceil_div(matrix.columns, panel_width);
  float* const packed = right_.reserve(panels * panel_size);
  if (!matrix.is_transposed) {
    pool.split(panels, panel_size / 4, [&](kernels::Range part) {
      const std::int64_t first = part.begin * panel_width;
      kernels::pack({.depth = depth,
                     .columns = std::min(part.end * panel_width, matrix.columns) - first,
                     .row_stride = matrix.columns,
                     .offset = first},
                    matrix.data, packed + first * depth, {0, 1});
    });
    return packed;
  }
  // For a transposed operand, each full panel is the transpose of consecutive rows in memory.
  const std::int64_t whole = matrix.columns / panel_width;
  if (whole > 0) {
    const std::array shape{whole, depth, panel_width};
    const std::array<std::int64_t, 3> strides{panel_size, 1, depth};
    kernels::rearrange(kernels::plan_rearranging(shape, Extents(strides)), matrix.data, packed,
                       pool);
  }
  float* const last = packed + whole * panel_size;
  std::fill_n(last, (panels - whole) * panel_size, 0.0F);
  for (std::int64_t column = 0; column < matrix.columns % panel_width; ++column) {
    const float* const source = matrix.data + whole * panel_size + column * depth;
    for (std::int64_t row = 0; row < depth; ++row) last[row * panel_width + column] = source[row];
  }
  return packed;
}

void Workspace::multiply(const Matrix& left, const Matrix& right, float* output, const float* bias,
                         const Activation& activation) {
  if (left.is_transposed) copy_transposed(left, left_.reserve(left.size()));
  kernels::Product product = kernels::dense_product(left.rows, left.columns, right.columns);
  product.cut_into_blocks(target_);
  kernels::multiply(product,
                    {.input = left.is_transposed ? left_.data() : left.data,
                     .weights = {packed(right)},
                     .output = output,
                     .bias = bias,
                     .activation = activation},
                    pool);
}

}  // namespace netlift::train
