#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (images [batch, height, width, channels], boxes [count, 4], the image of each box, sizes [2])
///   -> [count, sizes..., channels], all float32 but for the integers.
///
/// A box is (top, left, bottom, right), where 0 is the first pixel and 1 the last. Its corners are
/// the first and the last sample, and a lone sample lies at its middle.
struct CropAndResize {
  static constexpr std::string_view name = "CropAndResize";
  static constexpr Traits traits{.shape_inputs = inputs_at(3)};
  /// Takes the nearest pixel instead of interpolating bilinearly.
  bool takes_nearest = false;
  /// The value of a sample that lies outside the image.
  double outside = 0;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
