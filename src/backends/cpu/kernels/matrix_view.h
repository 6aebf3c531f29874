#pragma once

#include <cstdint>

namespace netlift::kernels {

/// A matrix whose rows are `stride` floats apart.
struct MatrixView {
  const float* row(std::int64_t index) const { return data + index * stride; }

  const float* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
};

/// Writes the transpose, with its rows `to_stride` floats apart. The elements move bit for bit.
void transpose_matrix(const MatrixView& from, float* to, std::int64_t to_stride);

}  // namespace netlift::kernels
