#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cpu/kernels/target.h"
#include "graph/graph.h"
#include "runtime/step.h"

namespace netlift::runtime {

using Sizes = std::vector<std::int64_t>;

/// Whether the graph may be lowered again with other sizes than the batch. If so, no size may
/// decide how a weight is packed.
enum class Sizing : std::uint8_t { fixed, free };

/// A graph as the rules see it while they divide its nodes among steps.
class Lowering {
 public:
  Lowering(const Graph& graph, const kernels::Target& target, Sizing sizing);

  const Graph& graph() const { return graph_; }
  const kernels::Target& target() const { return target_; }
  Sizing sizing() const { return sizing_; }
  Sizes sizes(Value value) const { return graph_.shape(value).sizes(); }
  const Constant& constant(Value value) const { return graph_.fact(value).constant; }

  /// How often a value is read, by nodes, outputs and states.
  int uses(Value value) const { return uses_[value.index]; }
  /// The nodes that read a value, in the graph's order.
  const std::vector<const Node*>& readers(Value value) const { return readers_[value.index]; }

  /// False if the graph has an epsilon that a product could take for zero.
  bool may_flush_denormals() const;

  /// True if the node must run and no step has it yet.
  bool is_pending(const Node& node) const;
  /// True if it is pending, its tensors have fixed shapes and are not empty, and it makes float32.
  /// In a graph with a denormal epsilon no exponential does, since the kernels' would give 0 for
  /// results that are larger than that epsilon.
  bool suits_kernels(const Node& node) const;
  /// The node that could be fused after the step: one that suits kernels and is the only use of
  /// the step's output. Null if there is none.
  const Node* follower(const Step& step) const;

  void claim(const Step& step);

 private:
  const Graph& graph_;
  const kernels::Target& target_;
  Sizing sizing_;
  std::vector<int> uses_;
  std::vector<std::vector<const Node*>> readers_;
  // By a node's first output.
  std::vector<bool> is_claimed_;
  double least_epsilon_ = HUGE_VAL;
};

/// A rule offers a step that starts at a node that suits kernels, or declines.
using LoweringRule = std::optional<Step>(const Lowering& lowering, const Node& node);

/// True if the shapes of all the node's inputs and outputs are known before the run.
bool has_fixed_shapes(const Graph& graph, const Node& node);

/// The graph's order of nodes.
inline bool comes_before(const Node* a, const Node* b) { return a->outputs[0] < b->outputs[0]; }

}  // namespace netlift::runtime
