#pragma once

#include <string>
#include <vector>

#include "tools/view/diagram.h"

namespace netlift::report {

/// How one box looks under one way of colouring.
struct Paint {
  std::string fill;
  std::string ink;
  /// Its cost, in a few letters.
  std::string figure;
};

/// For each box. A blocker is red under every colouring, and nothing else is.
std::vector<Paint> paints_of(const Diagram& diagram, ViewColor color);

}  // namespace netlift::report
