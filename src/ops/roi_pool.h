#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x [batch, rows, columns, channels], boxes [count, 4], integer images [count])
///   -> [count, height, width, channels]
///
/// Fast R-CNN's pooling. Each box (left, top, right, bottom) is rounded to whole elements, includes
/// its last row and column, and is cut into bins. A bin gives its maximum, or zero if it is empty.
struct RoiPool {
  static constexpr std::string_view name = "RoiPool";
  std::int64_t height;
  std::int64_t width;
  /// Converts the boxes' coordinates to those of the feature map x.
  float scale = 1;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
