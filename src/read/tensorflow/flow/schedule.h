#pragma once

#include <set>
#include <span>
#include <vector>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// The edges that are available before a region starts: its parameters, their nodes' control edges,
/// and those in Region::done.
std::set<Edge> given_edges(const Region& region);

/// The nodes that `ends` depend on, in topological order. The search stops at the edges in `given`,
/// and follows a loop's back edge last. Fails on any other cycle, and on an input that does not
/// exist.
std::vector<int> schedule(const Body& body, std::span<const Edge> ends,
                          const std::set<Edge>& given);

/// The same for everything in a region.
std::vector<int> schedule(const Region& region);

/// True if the node has this op, or its variant for references, such as RefSwitch for Switch.
bool is_op(const NodeDef& node, std::string_view op);

}  // namespace netlift::tensorflow
