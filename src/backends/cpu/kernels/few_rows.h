#pragma once

#include <cstdint>

#include "backends/cpu/kernels/matrix_view.h"

// Products of a few rows with a matrix that is read where it lies. Packing the matrix, as the main
// product kernel needs, would take longer than the product itself. A decoder multiplies one token
// by its whole key/value cache this way.
namespace netlift::kernels {

/// output = a * b, where a is dense [rows, b.rows] and the output dense [rows, b.columns].
void multiply_few_rows(const float* a, std::int64_t rows, const MatrixView& b, float* output);

/// output = a * bᵀ, where a is dense [rows, b.columns] and the output dense [rows, b.rows].
void multiply_few_rows_by_transposed(const float* a, std::int64_t rows, const MatrixView& b,
                                     float* output);

}  // namespace netlift::kernels
