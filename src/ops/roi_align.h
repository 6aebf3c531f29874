#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x [batch, rows, columns, channels], boxes [count, 4], integer images [count])
///   -> [count, height, width, channels]
///
/// Cuts each box (left, top, right, bottom) of its image into bins, and takes the mean of a grid of
/// bilinear samples in each. A sample more than one element outside the image counts as zero.
struct RoiAlign {
  static constexpr std::string_view name = "RoiAlign";
  std::int64_t height;
  std::int64_t width;
  /// The number of samples along each side of a bin. 0 means one for each pixel that the bin spans.
  std::int64_t samples = 0;
  /// Converts the boxes' coordinates to those of the feature map x.
  float scale = 1;
  /// Element i lies at i + 0.5. Otherwise it lies at i, and a box spans at least one element.
  bool half_pixel = true;
  /// Takes the largest weighted neighbour of any sample instead, as ONNX does.
  bool takes_maximum = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// The index of a box's image, given the inputs of a RoiAlign. Fails if there is no such image.
std::int64_t image_of_box(Inputs in, std::int64_t box);

}  // namespace netlift::ops
