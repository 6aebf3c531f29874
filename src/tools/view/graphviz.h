#pragma once

#include <string>

namespace netlift::report {

/// What Graphviz's `dot -Tplain` makes of a graph. The program is found on the PATH.
/// Fails if it is missing, fails or takes minutes.
std::string run_dot(const std::string& graph);

}  // namespace netlift::report
