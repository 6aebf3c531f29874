#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x [count]) -> (the distinct values in the order in which they first occur, the int64 index
/// among them of each element, how often each occurs). No NaN equals another.
struct Unique {
  static constexpr std::string_view name = "Unique";
  static constexpr Traits traits{.shapes_depend_on_data = true};

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
