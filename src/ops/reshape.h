#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x, sizes) -> x under another shape. One size may be -1, for whatever is left.
struct Reshape {
  static constexpr std::string_view name = "Reshape";
  static constexpr Traits traits{
      .moved_inputs = 1, .reshapes = true, .takes_unranked = true, .shape_inputs = inputs_at(1)};
  /// A size of 0 stands for the input's size on that axis.
  bool zero_copies = false;
  /// A bit for each axis on which the graph counts on a size of 0 to mean 0. If it would stand for
  /// another size there, the shape rule declines, with the kind `unsupported`.
  unsigned checked_axes = 0;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (x) -> x without `axes`, each of size 1.
struct Squeeze {
  static constexpr std::string_view name = "Squeeze";
  static constexpr Traits traits{.moved_inputs = 1, .reshapes = true};
  std::vector<std::int64_t> axes;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (x) -> x with new axes of size 1, which `axes` count in the result.
struct Unsqueeze {
  static constexpr std::string_view name = "Unsqueeze";
  static constexpr Traits traits{.moved_inputs = 1, .reshapes = true};
  std::vector<std::int64_t> axes;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
