#pragma once

#include "graph/op.h"
#include "ops/window.h"

namespace netlift::ops {

/// (x [batch, spatial..., channels], kernel [size..., channels / groups, filters], sizes?)
///   -> [batch, spatial..., filters]
///
/// Input position i adds its product with tap t to output i * stride + t * dilation - before.
/// The output's spatial sizes are the integers `sizes` if given. Otherwise they are input * stride
/// with same padding, and (input - 1) * stride + dilated kernel - padding + `output_padding` with
/// explicit padding. Same padding crops as much as the matching forward convolution would pad.
struct ConvTranspose {
  static constexpr std::string_view name = "ConvTranspose";
  static constexpr Traits traits{.shape_inputs = inputs_at(2)};
  Window window;
  std::int64_t groups = 1;
  std::vector<std::int64_t> output_padding;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
  Dim macs(Facts in, const Shape& output) const;

  /// One axis of the convolution whose gradient this is: its input is this operator's output.
  WindowGeometry geometry(int axis, std::int64_t input, std::int64_t kernel,
                          std::int64_t output) const;
};

}  // namespace netlift::ops
