#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace netlift {

/// The number of uses of each value in a graph that is being rewritten. The new graph's later nodes
/// do not exist yet, so each value takes over the counts of the old values that it replaces.
class UseCounts {
 public:
  explicit UseCounts(std::int32_t first_added) : first_(first_added) {}
  void add(Value value, int count);
  bool is_one(Value value) const;

 private:
  std::int32_t first_;
  std::vector<int> counts_;
};

/// One node of a graph that is being rewritten, as a rule sees it.
struct RewriteSite {
  /// The new graph, which holds everything up to this node. A rule adds its nodes here.
  Graph& graph;
  const Op& op;
  /// The node's inputs, as values of the new graph.
  const std::vector<Value>& inputs;
  /// The node's outputs, with their facts. The node has been added already, so it is valid.
  const std::vector<Value>& outputs;
  const UseCounts& uses;

  /// False if another node needs the value too, so that fusing its producer would repeat work.
  bool has_one_use(Value value) const { return uses.is_one(value); }
};

/// A rewrite rule. Returns the values that replace the node's outputs, or nothing to keep the node.
using Rule = std::function<std::vector<Value>(const RewriteSite&)>;

/// The one way to change a graph: copy it in order, letting `rule` replace any node.
///
/// A rule looks back through `graph.producer` and never alters what is there, so it cannot break
/// another reader of a value. Dead nodes of `source` are left out, new nodes keep the origin of
/// the node that they replace, and every fact is inferred afresh. Takes linear time.
Graph rewrite(const Graph& source, const Rule& rule);

/// As above, with a new shape for each input.
Graph rewrite(const Graph& source, const Rule& rule, std::span<const Shape> input_shapes);

/// Inlines `source`, which must have no states, into `target`, with `inputs` as its inputs. Applies
/// `rule` to each node if one is given. Returns the values of its outputs in `target`.
std::vector<Value> splice(Graph& target, const Graph& source, std::span<const Value> inputs,
                          const Rule& rule = nullptr);

/// The graph without the nodes and states that no output depends on.
Graph prune(const Graph& source);

}  // namespace netlift
