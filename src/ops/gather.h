#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x, indices) -> x's slices along `axis`; that axis is replaced by the indices' axes.
/// The first `batch_axes` axes of the two are paired. An index out of range is an error.
struct Gather {
  static constexpr std::string_view name = "Gather";
  static constexpr Traits traits{.moved_inputs = 1};
  std::int64_t axis = 0;
  int batch_axes = 0;
  /// A negative index counts from the end; otherwise it is out of range.
  bool wraps_negative = true;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (x, indices of x's rank) -> ONNX's GatherElements: for axis 0, y[i, j] = x[indices[i, j], j].
struct GatherElements {
  static constexpr std::string_view name = "GatherElements";
  static constexpr Traits traits{.moved_inputs = 1};
  std::int64_t axis = 0;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
