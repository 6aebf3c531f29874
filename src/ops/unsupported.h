#pragma once

#include "graph/graph.h"

namespace netlift::ops {

/// Stands for something in a file that netlift cannot compute, so that the rest can be inspected
/// and one message can list everything that blocks a run.
struct Unsupported {
  static constexpr std::string_view name = "Unsupported";
  static constexpr Traits traits{.takes_unranked = true, .takes_lists = true, .folds = false};
  /// What is unsupported, and a workaround if there is one; the node's origin says where. Empty for
  /// a node that fails only because an earlier unsupported node left its input's shape unknown.
  std::string reason;
  /// As much as the file says about each output.
  std::vector<Fact> outputs;
  /// The kind of the error that `reason` came from, such as an exceeded limit.
  ErrorKind kind = ErrorKind::unsupported;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// One line for each unsupported layer that the graph's outputs depend on.
std::vector<std::string> blockers(const Graph& graph);

/// The kind of the error that refuses to run such a graph: the one that all of those layers have,
/// or else `unsupported`.
ErrorKind blocking_kind(const Graph& graph);

}  // namespace netlift::ops
