#pragma once

#include "graph/op.h"
#include "tensor/elementwise.h"

namespace netlift::ops {

// Each row of `indices` [..., k] is a position along x's first k axes, and so names a slice of x.
// A position out of range is an error.

/// (x, indices) -> the slices, as [..., x's other axes].
struct GatherND {
  static constexpr std::string_view name = "GatherND";
  static constexpr Traits traits{.moved_inputs = 1};
  /// A negative index counts from the end; otherwise it is out of range.
  bool wraps_negative = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (x, indices, values) -> x with each slice updated in turn by its values.
struct ScatterND {
  static constexpr std::string_view name = "ScatterND";
  enum class Update : std::uint8_t { replace, add, multiply, min, max };
  Update update = Update::replace;
  bool wraps_negative = false;

  /// The function that combines a slice with its values, or nothing if they replace it.
  std::optional<BinaryFunction> function() const;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
