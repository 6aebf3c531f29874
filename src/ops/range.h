#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (start, limit, step), three scalars of one dtype -> start, start + step, ... short of limit.
struct Range {
  static constexpr std::string_view name = "Range";
  static constexpr Traits traits{.shape_inputs = inputs_at(0, 1, 2)};

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
