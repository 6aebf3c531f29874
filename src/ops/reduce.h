#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x) -> x reduced over `axes`. An empty list of axes leaves x as it is.
/// On bool, min is "all" and max is "any". Both propagate NaN. An integer mean rounds towards zero.
struct Reduce {
  static constexpr std::string_view name = "Reduce";
  enum class Kind : std::uint8_t { sum, mean, product, min, max };
  Kind kind;
  std::vector<std::int64_t> axes;
  bool keeps_axes = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
  std::optional<std::vector<Dim>> trace(Facts in) const;
};

/// (x) -> the cumulative sum, product, minimum, maximum or log(sum(exp(x))) along an axis, like
/// NumPy's ufunc.accumulate. The minimum and the maximum propagate NaN.
struct Accumulate {
  static constexpr std::string_view name = "Accumulate";
  enum class Kind : std::uint8_t { sum, product, min, max, log_sum_exp };
  Kind kind;
  std::int64_t axis;
  /// Each result leaves out its own element.
  bool exclusive = false;
  bool backwards = false;

  /// The identity element, which is an exclusive scan's first result.
  double identity() const;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
