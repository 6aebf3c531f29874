#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x) -> int64 [count, rank]: the position of each element that is not zero, in row-major order.
struct NonZero {
  static constexpr std::string_view name = "NonZero";
  static constexpr Traits traits{.takes_unranked = true, .shapes_depend_on_data = true};

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
