#pragma once

#include "graph/op.h"
#include "tensor/elementwise.h"

namespace netlift::ops {

/// (x) -> function(x), of x's dtype.
struct Unary {
  static constexpr std::string_view name = "Unary";
  static constexpr Traits traits{.elementwise = true};
  UnaryFunction function;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
