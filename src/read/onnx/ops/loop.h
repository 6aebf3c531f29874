#pragma once

#include "read/onnx/node_context.h"

namespace netlift::onnx {

/// Adds an input for `outer` to a subgraph. Returns that input, or else the constant that it is.
Operand pass_in(Graph& subgraph, const Operand& outer);

/// A loop in ONNX's manner, from which ops::While is built.
struct Loop {
  /// What the body is given, as wires of its own graph.
  struct Round {
    Wire number;
    Operands carried;
    Operands fixed;
  };
  struct Outcome {
    Operands carried;
    /// One item for each sequence that the loop collects.
    std::vector<Wire> collected;
    /// True if absent.
    Wire goes_on;
  };

  /// Either may be absent.
  Wire most_rounds;
  Wire starts;
  Operands carried;
  Operands fixed;
  /// It is called again if the shapes of the carried values turn out to change.
  std::function<Outcome(const Round&)> body;

  /// Returns the last carried values, and then the collected sequences.
  Operands add_to(Graph& graph) const;
};

/// A sequence with no items.
Wire empty_list(Graph& graph);

/// A sequence's items along a new axis.
Wire stacked(const Operand& list, std::int64_t axis);

}  // namespace netlift::onnx
