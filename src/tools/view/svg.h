#pragma once

#include <string>

#include "tools/view/diagram.h"

namespace netlift::viewer {

/// An <svg> element, which is also a complete file. The page's script relies on its order: box i is
/// the i-th element of the class "box", and arrow i the i-th of the class "arrow".
std::string svg_of(const Diagram& diagram, ViewColor color);

}  // namespace netlift::viewer
