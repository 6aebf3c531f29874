#include "passes/simplify.h"

#include <algorithm>

#include "ops/shape_of.h"
#include "ops/softmax.h"
#include "passes/control_flow.h"
#include "passes/rules.h"
#include "passes/sharing.h"

namespace netlift {
namespace {

using namespace passes;
using Rewrite = Wire (*)(const RewriteSite&);

// Gives the node's outputs, as plain constants if they are constant.
std::vector<Value> fold_constants(const RewriteSite& site) {
  std::vector<Value> outputs = site.outputs;
  for (Value& output : outputs) {
    if (const Constant constant = site.graph.fact(output).constant)
      output = site.graph.add_constant(constant);
  }
  return outputs;
}

using ControlRewrite = std::vector<Value> (*)(const RewriteSite&, const Rule&);

// One linear sweep, in which the first rewrite that applies replaces a node. Constants are folded
// all along.
struct Stage {
  std::vector<Rewrite> rewrites;
  std::vector<ControlRewrite> control_rewrites;

  std::vector<Value> operator()(const RewriteSite& site) const {
    for (const ControlRewrite rewrite : control_rewrites) {
      std::vector<Value> outputs = rewrite(site, std::cref(*this));
      if (!outputs.empty()) return outputs;
    }
    std::vector<Value> outputs = fold_constants(site);
    if (outputs.size() != 1 || site.graph.fact(outputs[0]).constant) return outputs;
    for (const Rewrite rewrite : rewrites) {
      if (const Wire replacement = rewrite(site)) return {replacement.value()};
    }
    return outputs;
  }
};

template <Operator T>
bool has_node(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [](const Node& node) { return node.op.as<T>() != nullptr; });
}

}  // namespace

// A rewrite sees what earlier ones made of the nodes before it, so few stages are needed, and a
// fixed list of them cannot fail to end. Patterns go before folding, which would hide them.
Graph simplify(const Graph& graph, bool keeps_pieces) {
  Stage folding{{skip_identity, fold_affine, fold_padding}};
  if (!keeps_pieces) folding.rewrites.push_back(merge_products);
  const Rewrite move_shape_of =
      free_sizes_hold_when_empty(graph) ? detach_shape_of : hoist_shape_of;
  const std::vector<Stage> stages{
      {{skip_identity, sink_transpose, move_shape_of, detach_reshape},
       {take_branch, simplify_subgraphs}},
      {{skip_identity, sink_transpose, move_shape_of, detach_reshape, resolve_list,
        recognize_activation, recognize_normalization},
       {recognize_recurrence}},
      folding,
      {{skip_identity}},
  };
  Graph result = graph;
  for (const Stage& stage : stages) result = rewrite(result, stage);
  return prune(result);
}

Graph specialize(const Graph& graph, std::span<const Shape> input_shapes) {
  const Stage stage{{skip_identity, reshape_idle_transpose, resolve_list, widen_half_floats},
                    {take_branch, unroll_loop, resolve_deferred}};
  return prune(rewrite(graph, stage, input_shapes));
}

Graph prepare_to_run(const Graph& graph) {
  Graph result = rewrite(
      graph, Stage{{skip_identity, skip_test_for_negative_size, check_copying_reshape, resolve_list,
                    widen_half_floats, gather_one_hot_product, fold_into_table},
                   {take_branch, unroll_short_loop, prepare_subgraphs, resolve_settled_deferred}});
  // Most small graphs have neither operator, and each sweep adds to the time of the first answer.
  const bool computes_sizes = has_node<ops::ShapeOf>(result);
  if (has_node<ops::Softmax>(result)) {
    if (computes_sizes) result = share_repeated_work(result);
    result = rewrite(result, Stage{{check_copying_reshape, recognize_attention}});
  }
  if (computes_sizes) result = share_repeated_work(result);
  return prune(rewrite(result, Stage{{skip_identity, reshape_idle_transpose}}));
}

}  // namespace netlift
