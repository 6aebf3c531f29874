#pragma once

#include <cstddef>
#include <map>
#include <string_view>

#include "graph/graph.h"

namespace netlift {

/// Finds a graph's inputs by name, of which a model for tables may have thousands.
class InputIndex {
 public:
  /// The graph must outlive the index and gain no inputs.
  explicit InputIndex(const Graph& graph);

  /// True if an input has exactly this name.
  bool contains(std::string_view name) const { return positions_.contains(name); }
  /// The input's position. Fails, and suggests a name, if there is none of this name.
  std::size_t operator[](std::string_view name) const;

 private:
  const Graph& graph_;
  std::map<std::string_view, std::size_t> positions_;
};

}  // namespace netlift
