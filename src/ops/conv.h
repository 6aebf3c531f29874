#pragma once

#include "graph/op.h"
#include "ops/window.h"

namespace netlift::ops {

/// (x [batch, spatial..., channels], kernel [size..., channels / groups, filters])
///   -> [batch, spatial..., filters]
///
/// A cross-correlation, as in every framework but Theano. Each group has its own range of
/// channels and of filters; a depthwise convolution has as many groups as channels.
struct Conv {
  static constexpr std::string_view name = "Conv";
  static constexpr Traits traits{.takes_unranked = true};
  Window window;
  std::int64_t groups = 1;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
  Dim macs(Facts in, const Shape& output) const;
};

}  // namespace netlift::ops
