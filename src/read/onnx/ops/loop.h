#pragma once

#include "read/onnx/node_context.h"

namespace netlift::onnx {

/// Adds an input to `subgraph` through which it receives `outer`, and returns it. For a constant it
/// returns a constant of the subgraph instead, so that folding still works there.
Operand capture_in(Graph& subgraph, const Operand& outer);

/// Builds an ops::While with the semantics of ONNX's Loop: an iteration counter, a condition,
/// loop-carried values and scan outputs.
struct Loop {
  /// The body's inputs, as wires of the body's own graph.
  struct Iteration {
    Wire number;
    Operands carried;
    Operands invariants;
  };
  struct BodyResult {
    Operands carried;
    /// This iteration's item for each scan output.
    std::vector<Wire> scan_outputs;
    /// Whether to run another iteration. No wire means true.
    Wire keep_going;
  };

  /// The iteration limit and the first condition may each be absent.
  Wire max_iterations;
  Wire initial_condition;
  /// The initial values of what each iteration passes to the next.
  Operands carried;
  /// Values that every iteration reads and none changes.
  Operands invariants;
  /// Adds the body's nodes. It is called again whenever a carried value turns out to change its
  /// shape.
  std::function<BodyResult(const Iteration&)> body;

  /// Returns the final carried values and then the scan outputs, as sequences.
  Operands add_to(Graph& graph) const;
};

/// Stacks a sequence's items along a new axis.
Wire stacked(const Operand& list, std::int64_t axis);

}  // namespace netlift::onnx
