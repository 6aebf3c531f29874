#pragma once

#include "graph/op.h"
#include "tensor/elementwise.h"

namespace netlift::ops {

/// (x) -> activation(x), on floats.
struct Activate {
  static constexpr std::string_view name = "Activate";
  static constexpr Traits traits{.elementwise = true};
  Activation activation;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// The reference definition of each activation. NaN stays NaN.
double activate(const Activation& activation, double x);

}  // namespace netlift::ops
