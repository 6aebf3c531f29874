#pragma once

#include <string>

#include "tools/view/diagram.h"

namespace netlift::report {

/// One SVG element, which is a file by itself too. Box i is the i-th element of the class "box",
/// and arrow i that of the class "arrow".
std::string svg_of(const Diagram& diagram, ViewColor color);

}  // namespace netlift::report
