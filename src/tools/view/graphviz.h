#pragma once

#include <string>

namespace netlift::viewer {

/// The output of Graphviz's `dot -Tplain` for a graph in the DOT language. `dot` is found on the
/// PATH. Fails if it is missing, fails, or takes more than five minutes.
std::string run_dot(const std::string& graph);

}  // namespace netlift::viewer
