#include "model/input_index.h"

#include <string>
#include <vector>

#include "base/fail.h"
#include "base/text/suggestion.h"

namespace netlift {

InputIndex::InputIndex(const Graph& graph) : graph_(graph) {
  for (std::size_t position = 0; position < graph.inputs().size(); ++position) {
    positions_.emplace(graph.inputs()[position].name, position);
  }
}

std::size_t InputIndex::operator[](std::string_view name) const {
  auto found = positions_.find(name);
  // TensorFlow's users write a node's first output both as "x" and as "x:0".
  if (found == positions_.end() && name.ends_with(":0")) {
    found = positions_.find(name.substr(0, name.size() - 2));
  }
  if (found != positions_.end()) return found->second;
  std::vector<std::string> names;
  for (const Port& input : graph_.inputs()) names.push_back(input.name);
  fail("there is no input named \"", name, "\"", suggestion(name, names));
}

}  // namespace netlift
