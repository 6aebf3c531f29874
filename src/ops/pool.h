#pragma once

#include "graph/op.h"
#include "ops/window.h"

namespace netlift::ops {

/// (x [batch, spatial..., channels]) -> the maximum or mean of each window.
/// A maximum ignores padding and propagates NaN, unless `skips_nan`. Global pooling is a Reduce.
struct Pool {
  static constexpr std::string_view name = "Pool";
  enum class Kind : std::uint8_t { max, average };
  Kind kind;
  std::vector<std::int64_t> size;
  Window window;
  /// Whether padding counts in a mean's divisor. The overhang from Window::rounds_up never does.
  bool counts_padding = false;
  /// TensorFlow's maximum, which ignores NaN and starts from the lowest finite number.
  /// With `counts_padding`, its padding is zeros.
  bool skips_nan = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
