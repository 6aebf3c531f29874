#pragma once

#include <memory>
#include <span>

#include "graph/graph.h"
#include "runtime/backend.h"
#include "tensor/list.h"

namespace netlift::runtime {

/// Runs a graph, or one of its parts, for one engine. It keeps its plans and buffers between runs.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Assigns each output a tensor that no later run changes for as long as a handle to it is held.
  /// It shares its memory with no constant, no other output and no input. The one exception is an
  /// input that is the stage's own last result, come back as a state or in a loop: an output that
  /// appends to it may be a longer view of it.
  ///
  /// An output that arrives as a tensor is an offer of memory. The stage may write the result into
  /// it, if it has the right shape, or may replace it.
  virtual void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) = 0;

  /// Lets go of the buffers that are far larger than any run since the last call needed.
  virtual void trim() = 0;
};

/// What all the stages of one engine share.
struct Workspace {
  std::unique_ptr<Backend> backend;
  ListPool lists;
  /// The tensors that the engine's caller gave for the current run.
  std::span<const Tensor> given;
};

/// Where a stage stands among the others.
struct StageContext {
  Workspace& workspace;
  bool is_in_loop = false;
  /// How many stages that specialise a graph for ranks are around this one.
  int rank_stages = 0;
};

/// The stage for a graph that has no states, no dead nodes and nothing left to fold.
std::unique_ptr<Stage> make_stage(Subgraph graph, const StageContext& context);

/// The stage for a graph that is one segment.
std::unique_ptr<Stage> make_segment_stage(Subgraph segment, const StageContext& context);

/// The stage for a node that stands between segments. It takes the node's own inputs.
std::unique_ptr<Stage> make_node_stage(const Graph& graph, const Node& node,
                                       const StageContext& context);

/// The stage for a graph that has inputs of unknown rank.
std::unique_ptr<Stage> make_rank_stage(Subgraph graph, const StageContext& context);

}  // namespace netlift::runtime
