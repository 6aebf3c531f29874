#pragma once

#include <cstdint>

#include "backends/cpu/kernels/along_axis.h"
#include "netlift/dtype.h"

namespace netlift::kernels {

/// A running sum, product, minimum or maximum along the middle axis of [outer, length, inner].
///
/// The elements are combined one by one in order, floats in double precision, as in the reference.
/// By keeping only the last total it also serves for the reductions that `reduce` lacks.
struct Scan {
  enum class Kind : std::uint8_t { sum, product, min, max };
  /// What is written: each total with or without its own element, or the last one alone, as
  /// [outer, inner].
  enum class Totals : std::uint8_t { inclusive, exclusive, last };

  /// True for float32, int32, int64 and bool.
  static bool takes(DType dtype);

  /// Computes some of the `bundle_count(shape)` bundles.
  void run(const AxisSplit& shape, const void* input, void* output, Range bundles) const;

  Kind kind;
  DType dtype;
  Totals totals;
  bool is_backwards = false;
};

}  // namespace netlift::kernels
