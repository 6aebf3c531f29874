#pragma once

#include "graph/op.h"
#include "tensor/extents.h"

namespace netlift::ops {

/// (x, begins, ends) -> x[begin:end:step] on each of `axes`, with Python's meaning.
struct Slice {
  static constexpr std::string_view name = "Slice";
  static constexpr Traits traits{.moved_inputs = 1, .shape_inputs = inputs_at(1, 2)};
  /// Open-ended bounds: past the last element, and (for a negative step) before the first.
  static constexpr std::int64_t past_last = INT64_MAX;
  static constexpr std::int64_t before_first = INT64_MIN;

  std::vector<std::int64_t> axes;
  /// Empty for steps of 1.
  std::vector<std::int64_t> steps;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  /// The shape rule for real inputs, which allocates nothing.
  Extents result_sizes(Inputs in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
