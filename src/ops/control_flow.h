#pragma once

#include "graph/graph.h"

// The operators that hold graphs. They have no reference code here, because running a graph is the
// interpreter's work: see eval/control_flow.h.
//
// A subgraph has no states and sees nothing outside itself: whatever it reads is an operand of the
// node. It does not share symbols with the outer graph either, so it should declare a size as
// unknown if that size is free outside.

namespace netlift::ops {

/// (condition, operands...) -> the outputs of one branch, whose inputs are the operands.
struct If {
  static constexpr std::string_view name = "If";
  static constexpr Traits traits{.takes_unranked = true, .takes_lists = true, .folds = false};
  Subgraph then_branch;
  Subgraph else_branch;

  std::vector<Subgraph> subgraphs() const { return {then_branch, else_branch}; }
  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
};

/// (operands...) -> the loop-carried operands, which come first, once `condition` is false.
///
/// Both subgraphs take all the operands. `condition` gives one bool, and `body` the next values of
/// the carried ones. The body's input shapes must hold in every iteration, and a run checks that.
struct While {
  static constexpr std::string_view name = "While";
  static constexpr Traits traits{.takes_unranked = true, .takes_lists = true, .folds = false};
  Subgraph condition;
  Subgraph body;

  std::vector<Subgraph> subgraphs() const { return {condition, body}; }
  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
};

}  // namespace netlift::ops
