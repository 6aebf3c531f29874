#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x, k) -> (values, int64 indices): the k largest or smallest along an axis, in order.
/// Ties go to the lower index, and NaN is the largest. Argmax is a TopK with k = 1.
struct TopK {
  static constexpr std::string_view name = "TopK";
  static constexpr Traits traits{.shape_inputs = inputs_at(1)};
  std::int64_t axis = -1;
  bool largest = true;
  /// PaddlePaddle's CPU kernels leave equal elements in whatever order the C++ library's algorithms
  /// do. With any value but `first`, the same algorithms are called in the same way.
  enum class Ties : std::uint8_t { first, as_sort, as_selection, as_unsorted_selection };
  Ties ties = Ties::first;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
