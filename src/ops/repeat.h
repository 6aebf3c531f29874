#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x, sizes) -> x broadcast against a tensor of that shape.
struct Expand {
  static constexpr std::string_view name = "Expand";
  static constexpr Traits traits{.moved_inputs = 1, .shape_inputs = inputs_at(1)};

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (x, counts) -> x repeated whole, `counts[axis]` times along each axis.
struct Tile {
  static constexpr std::string_view name = "Tile";
  static constexpr Traits traits{.moved_inputs = 1, .shape_inputs = inputs_at(1)};

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
