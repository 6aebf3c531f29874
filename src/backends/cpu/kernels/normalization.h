#pragma once

#include <cstdint>

#include "backends/cpu/kernels/thread_pool.h"

namespace netlift::kernels {

/// (x - mean) / sqrt(variance + epsilon) over [outer, rows, groups, width], with one mean and one
/// variance for all the rows of a group. Layer normalisation has one row and one group, and
/// instance normalisation a width of 1.
struct Normalization {
  std::int64_t outer;
  std::int64_t rows;
  std::int64_t groups;
  std::int64_t width;
  float epsilon;
  /// If false the mean is taken to be 0.
  bool centers;

  std::int64_t columns() const { return groups * width; }
  /// The floats of working memory that `normalize` needs.
  std::int64_t scratch_size() const { return rows == 1 ? 0 : 2 * outer * columns(); }
};

struct NormalizationOperands {
  const float* input;
  /// [groups, width] each, applied to the result; null for none.
  const float* scale;
  const float* offset;
  float* output;
};

void normalize(const Normalization& shape, const NormalizationOperands& operands, float* scratch,
               ThreadPool& pool);

}  // namespace netlift::kernels
