#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace netlift::runtime {

/// A stretch of a graph that runs as a unit.
///
/// Most are *segments*: runs of nodes whose shapes all follow from the segment's inputs, so that
/// their kernels can be sized and their memory laid out before any of them runs. Between segments
/// stand the single nodes for which that is impossible: If, While, operators on lists, and those
/// whose result's shape depends on data, such as NonZero.
struct Part {
  bool is_segment;
  std::vector<const Node*> nodes;
  /// For a segment, the values that it reads from outside, constants aside, and those of its own
  /// that are read outside. For a single node, that node's.
  std::vector<Value> inputs;
  std::vector<Value> outputs;
};

/// Cuts a graph that has no dead nodes into parts, in the order in which they run. A new segment
/// also starts where a shape is read from a tensor that the current one computes from data.
///
/// In a loop, a Slice whose bounds come from data stands alone too. Its bounds change with every
/// round, and a segment that held it would be planned again each time.
std::vector<Part> cut_into_parts(const Graph& graph, bool is_in_loop = false);

/// All of `parts` as one, given that they are the graph's last.
Part join_last_parts(const Graph& graph, std::span<const Part> parts);

}  // namespace netlift::runtime
