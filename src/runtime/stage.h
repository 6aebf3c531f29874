#pragma once

#include <memory>
#include <span>

#include "graph/graph.h"
#include "runtime/backend.h"

namespace netlift::runtime {

/// Runs a graph, or one of its parts, for one engine. It keeps its plans and buffers between runs.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Assigns each output a tensor that shares its memory with no input, constant or other output,
  /// and that no later run changes for as long as a handle to it is held.
  ///
  /// An output that arrives as a tensor is an offer of memory. The stage may write the result into
  /// it, if it has the right shape, or may replace it.
  virtual void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) = 0;
};

/// The stage for a graph that has no states, no dead nodes and nothing left to fold.
std::unique_ptr<Stage> make_stage(Subgraph graph, Backend& backend);

/// The stage for a graph that is one segment.
std::unique_ptr<Stage> make_segment_stage(Subgraph segment, Backend& backend);

/// The stage for a node that stands between segments. It takes the node's own inputs.
std::unique_ptr<Stage> make_node_stage(const Node& node, Backend& backend);

}  // namespace netlift::runtime
