#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace netlift {

/// The ports' values by name. A graph may have thousands, too many to search once for each.
inline std::map<std::string, Value> by_name(const std::vector<Port>& ports) {
  std::map<std::string, Value> values;
  for (const auto& [name, value] : ports) values.emplace(name, value);
  return values;
}

}  // namespace netlift
