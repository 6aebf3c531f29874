#pragma once

#include "graph/op.h"
#include "tensor/elementwise.h"

namespace netlift::ops {

/// (a, b) -> function(a, b), broadcast. Both have one dtype. Integers wrap on overflow.
struct Binary {
  static constexpr std::string_view name = "Binary";
  static constexpr Traits traits{.elementwise = true};
  BinaryFunction function;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
  std::optional<std::vector<Dim>> trace(Facts in) const;
};

}  // namespace netlift::ops
