#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tools/view/diagram.h"

namespace netlift::viewer {

struct Page {
  std::string title;
  /// Facts about the whole model, each under its heading.
  std::vector<std::pair<std::string, std::string>> facts;
  std::vector<std::string> notes;
  /// The file's own graph, then the simplified one if there is one.
  std::vector<Diagram> diagrams;
  std::size_t first_shown = 0;
  ViewColor color = ViewColor::type;
};

/// A self-contained HTML file.
std::string html_of(const Page& page);

}  // namespace netlift::viewer
