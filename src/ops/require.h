#pragma once

#include <string>

#include "graph/op.h"

namespace netlift::ops {

/// (x, condition) -> x. A run fails unless every element of the condition holds.
struct Require {
  static constexpr std::string_view name = "Require";
  static constexpr Traits traits{.takes_unranked = true, .folds = false};
  /// The error message if the condition does not hold.
  std::string otherwise;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
