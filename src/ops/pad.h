#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x, amounts [rank, 2], fill?) -> x with elements added before and after each axis.
/// A negative amount removes elements. `fill` has one element, and is zero if absent.
struct Pad {
  static constexpr std::string_view name = "Pad";
  static constexpr Traits traits{.shape_inputs = inputs_at(1)};
  enum class Mode : std::uint8_t {
    constant,
    reflect,    // c b | a b c | b a
    symmetric,  // b a | a b c | c b
    edge,       // a a | a b c | c c
    wrap,       // b c | a b c | a b
  };
  Mode mode = Mode::constant;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
