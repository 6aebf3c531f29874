#pragma once

#include <set>
#include <span>
#include <vector>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// The edges that are there before a region starts: its parameters, and their nodes' control edges.
std::set<Edge> given_edges(const Region& region);

/// The nodes that `ends` depend on, each after its inputs, going no further up than `given`.
/// The back edge of a loop is followed last. Fails on any other cycle and on a dangling input.
std::vector<int> schedule(const Body& body, std::span<const Edge> ends,
                          const std::set<Edge>& given);

/// The same for everything in a region.
std::vector<int> schedule(const Region& region);

/// True for the op of this name and for its twin that passes references, such as RefSwitch.
bool is_op(const NodeDef& node, std::string_view op);

}  // namespace netlift::tensorflow
