#pragma once

#include <functional>

#include "compose/wire.h"

namespace netlift::ops {

/// (operands...) -> the outputs of nodes that can be chosen only once more is known.
/// Some nodes cannot be built when the file is read: it may compute what an operator takes as an
/// attribute, such as the axes of a sum, or leave open a rank or size that decides which operators
/// are needed. Specialising the graph for its input shapes replaces this node if that settles it.
/// Otherwise each run builds the nodes anew, with the operands as constants.
struct Deferred {
  static constexpr std::string_view name = "Deferred";
  static constexpr Traits traits{.takes_unranked = true, .takes_lists = true, .folds = false};

  /// Adds the nodes, or fails. It may be called from several threads at once.
  std::function<std::vector<Wire>(Graph&, const std::vector<Wire>& operands)> build;
  /// What is known about each output already. A run checks it.
  std::vector<Fact> outputs;
  /// True if `build` can do without the operands' sizes, once it knows their ranks.
  bool needs_only_ranks = false;

  /// The nodes for these operands, as a graph with one input for each operand that is present.
  Graph graph_for(Facts in, std::shared_ptr<const Origin> origin = nullptr) const;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops

namespace netlift {

/// The result of `build`, which is called now if `is_known`, and otherwise by a Deferred node once
/// the operands' shapes are known. Until then, `outline` is all that is known about the result.
Wire once_known(bool is_known, const std::vector<Wire>& operands, const Fact& outline,
                const std::function<Wire(const std::vector<Wire>&)>& build);
/// The same for one operand whose rank may be unknown, and a result of its dtype.
Wire once_ranked(Wire x, const std::function<Wire(Wire)>& build);

}  // namespace netlift
