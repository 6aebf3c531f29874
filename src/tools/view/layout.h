#pragma once

#include <span>
#include <vector>

#include "tools/view/diagram.h"

namespace netlift::viewer {

/// In pixels, from the top left.
struct Point {
  double x = 0;
  double y = 0;
};

struct Layout {
  Point size;
  /// Each box's centre.
  std::vector<Point> boxes;
  /// Each arrow as a start, then three points for each cubic Bézier piece.
  std::vector<std::vector<Point>> arrows;
};

/// Places boxes of these sizes from top to bottom. No text from the model reaches Graphviz.
Layout lay_out(std::span<const Point> sizes, std::span<const Arrow> arrows);

}  // namespace netlift::viewer
