#include <algorithm>

#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

// A size as a number, or else as it is read from one of the graph's inputs.
std::optional<Size> from_inputs(Graph& graph, const Dim& size) {
  if (size.is_number()) return size.number();
  for (const Port& input : graph.inputs()) {
    const Wire x(graph, input.value);
    for (int axis = 0; x.shape().is_ranked() && axis < x.rank(); ++axis) {
      if (x.shape()[axis] == size) return size_of(x, axis);
    }
  }
  return std::nullopt;
}

Wire shape_from_inputs(Wire x) {
  if (x.graph().producer(x.value()) == nullptr || !x.shape().is_ranked()) return {};
  std::vector<Size> sizes;
  for (const Dim& dim : x.shape().dims()) {
    const std::optional<Size> size = from_inputs(x.graph(), dim);
    if (!size) return {};
    sizes.push_back(*size);
  }
  return size_list(x, sizes);
}

// The tensor that an elementwise node or a product with constants made y from, if y has no free
// size but those that the tensor has on the same axes.
Wire source_of_sizes(Wire y) {
  const Node* node = y.graph().producer(y.value());
  if (node == nullptr || !y.shape().is_ranked()) return {};
  if (!node->op.traits().elementwise && !match<ops::MatMul>(y) && !match<ops::Conv>(y)) return {};
  std::vector<Wire> inputs = wires(y.graph(), node->inputs);
  std::erase_if(inputs, [](Wire input) { return !input || is_constant(input); });
  if (inputs.size() != 1 || !inputs[0].shape().is_ranked() || inputs[0].rank() != y.rank())
    return {};
  for (int axis = 0; axis < y.rank(); ++axis) {
    if (!y.shape()[axis].is_number() && y.shape()[axis] != inputs[0].shape()[axis]) return {};
  }
  return inputs[0];
}

Wire shape_from_source(Wire y) {
  Wire source = source_of_sizes(y);
  if (!source) return {};
  while (const Wire earlier = source_of_sizes(source)) source = earlier;
  std::vector<Size> sizes;
  for (int axis = 0; axis < y.rank(); ++axis) {
    const Dim size = y.shape()[axis];
    sizes.push_back(size == source.shape()[axis] ? Size(size_of(source, axis)) : size.number());
  }
  return size_list(y, sizes);
}

// With one free size among positive numbers, -1 says as much as the computed list.
Wire with_constant_sizes(const Match<ops::Reshape>& reshape) {
  const Fact& asked = reshape.inputs[1].fact();
  if (asked.constant || !asked.elements) return {};
  std::vector<std::int64_t> sizes;
  int free_count = 0;
  for (const Dim& dim : *asked.elements) {
    if (dim.is_unknown() || (dim.is_number() && dim.number() <= 0)) return {};
    free_count += dim.is_number() ? 0 : 1;
    sizes.push_back(dim.is_number() ? dim.number() : -1);
  }
  const Wire x = reshape.inputs[0];
  // Unless the sizes provably fit, -1 would turn a refusal into an answer.
  const bool fits = x.shape().is_ranked() && x.shape().size() == Shape(*asked.elements).size();
  return free_count == 1 && fits ? emit(ops::Reshape{}, {x, x.integers(sizes)}) : Wire();
}

// A bit for each axis for which the node asks for a free size that could be 0 where the input's
// size is not. The node then copies the input's size, which the inferred shape does not allow for.
unsigned axes_that_may_copy(const Graph& graph, const Op& op, const std::vector<Value>& inputs) {
  const auto* reshape = op.as<ops::Reshape>();
  if (reshape == nullptr || !reshape->zero_copies) return 0;
  const Shape& x = graph.shape(inputs[0]);
  const std::optional<std::vector<Dim>>& asked = graph.fact(inputs[1]).elements;
  unsigned axes = 0;
  for (int axis = 0; asked && axis < std::ssize(*asked); ++axis) {
    const Dim& size = (*asked)[axis];
    if (size.is_number() || size.is_unknown()) continue;
    const bool is_zero_together = x.is_ranked() && axis < x.rank() && !x[axis].is_number() &&
                                  exact_div(size, x[axis]).is_number();
    if (!is_zero_together) axes |= 1U << axis;
  }
  return axes & ~reshape->checked_axes;
}

}  // namespace

bool free_sizes_hold_when_empty(const Graph& graph) {
  return std::ranges::all_of(graph.nodes(), [&](const Node& node) {
    return axes_that_may_copy(graph, node.op, node.inputs) == 0 &&
           std::ranges::all_of(node.op.subgraphs(), [](const Subgraph& subgraph) {
             return free_sizes_hold_when_empty(*subgraph);
           });
  });
}

Wire check_copying_reshape(const RewriteSite& site) {
  const unsigned axes = axes_that_may_copy(site.graph, site.op, site.inputs);
  if (axes == 0) return {};
  const auto reshape = match<ops::Reshape>(site);
  return emit(ops::Reshape{true, reshape->checked_axes | axes}, reshape.inputs);
}

Wire skip_test_for_negative_size(const RewriteSite& site) {
  const auto select = match<ops::Select>(site);
  const auto test = match<ops::Compare>(select ? select.inputs[0] : Wire());
  if (!test || test->relation != ops::Compare::Relation::equal ||
      !same(test.inputs[0], select.inputs[2]))
    return {};
  const Wire sizes = select.inputs[2];
  const std::optional<std::vector<Dim>>& elements = sizes.fact().elements;
  const bool is_never_met = elements && std::ranges::all_of(*elements, &Dim::is_never_negative) &&
                            fill_of(test.inputs[1]).value_or(0) < 0;
  return is_never_met && result_of(site).shape() == sizes.shape() ? sizes : Wire();
}

Wire detach_shape_of(const RewriteSite& site) {
  const auto shape_of = match<ops::ShapeOf>(site);
  return shape_of ? shape_from_inputs(shape_of.inputs[0]) : Wire();
}

Wire hoist_shape_of(const RewriteSite& site) {
  const auto shape_of = match<ops::ShapeOf>(site);
  return shape_of ? shape_from_source(shape_of.inputs[0]) : Wire();
}

Wire detach_reshape(const RewriteSite& site) {
  const auto reshape = match<ops::Reshape>(site);
  return reshape ? with_constant_sizes(reshape) : Wire();
}

}  // namespace netlift::passes
