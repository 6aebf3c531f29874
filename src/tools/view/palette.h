#pragma once

#include <string>
#include <vector>

#include "tools/view/diagram.h"

namespace netlift::viewer {

/// How a box looks under one ViewColor.
struct BoxStyle {
  std::string fill;
  std::string text_color;
  /// Its cost, such as "295k" or "1.20 ms".
  std::string cost_label;
};

/// The style of each box. A layer that cannot run is red under every ViewColor, and nothing else
/// is.
std::vector<BoxStyle> styles_of(const Diagram& diagram, ViewColor color);

}  // namespace netlift::viewer
