#pragma once

#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "runtime/shapes.h"
#include "tensor/elementwise.h"

// How a back end divides a segment's nodes into groups that each run as one kernel. Sizes may still
// be free at this point.
namespace netlift::runtime {

/// Nodes that one kernel computes together, and what it must do for those after the first.
struct FusedNodes {
  /// What the kernel gives: the outputs of the last node.
  const std::vector<Value>& outputs() const { return nodes.back()->outputs; }

  /// In the graph's order. The first is the main one.
  std::vector<const Node*> nodes;
  /// Nodes before the main one that need not run, because the kernel reads their inputs directly.
  std::vector<const Node*> absorbed;
  /// The values whose elements the kernel reads during a run.
  std::vector<Value> inputs;
  /// The names of the fused functions, such as "bias" and "relu".
  std::vector<std::string_view> functions;

  /// The result is activation(main * scale + bias + residual). Any of these may be absent. The
  /// scale and the bias are constants that vary only along `channel_sizes`, the last axes of the
  /// result.
  Constant scale;
  Constant bias;
  Sizes channel_sizes;
  Value residual;
  Activation activation;
};

/// Keeps track of which nodes must run, and which of those still have no kernel.
class Grouping {
 public:
  Grouping(const Graph& graph, const ShapeSolver& solver);

  const Graph& graph() const { return graph_; }
  const Constant& constant(Value value) const { return graph_.fact(value).constant; }

  /// How often a value's elements are read during a run, by nodes and as an output.
  int uses(Value value) const { return uses_[value.index]; }
  /// The nodes that read them, in the graph's order.
  const std::vector<const Node*>& readers(Value value) const { return readers_[value.index]; }

  /// True if the node must run and is in no group yet.
  bool is_pending(const Node& node) const { return is_pending_[node.outputs[0].index]; }
  /// Takes the node out of the pending ones.
  void claim(const Node& node) { is_pending_[node.outputs[0].index] = false; }

  /// The pending node that is the only use of the group's output; null if there is none.
  const Node* follower(const FusedNodes& group) const;

  // Each adds the follower to the group, if it is of that kind.

  /// A multiplication by, or an addition of, a constant that varies over the last `axes` axes.
  void fuse_scale(FusedNodes& group, int axes) const;
  void fuse_bias(FusedNodes& group, int axes = 1) const;
  /// An addition of a tensor that is likely to have the output's shape. Where sizes are free, the
  /// back end must check that it has.
  void fuse_residual(FusedNodes& group) const;
  void fuse_activation(FusedNodes& group) const;

 private:
  Value other_operand(const FusedNodes& group, BinaryFunction function) const;
  Constant fuse_channel_constant(FusedNodes& group, BinaryFunction function, int axes,
                                 std::string_view name) const;
  void fuse(FusedNodes& group, std::string_view name) const;

  const Graph& graph_;
  std::vector<int> uses_;
  std::vector<std::vector<const Node*>> readers_;
  // By a node's first output.
  std::vector<bool> is_pending_;
};

/// True if two shapes that broadcast together are equal, or differ only where both sizes are free
/// or one is: neither has a 1 where the other has not.
bool are_likely_equal(const Shape& a, const Shape& b);

/// The graph's order of nodes.
inline bool comes_before(const Node* a, const Node* b) { return a->outputs[0] < b->outputs[0]; }

}  // namespace netlift::runtime
