#include "write/common/layout.h"

#include <algorithm>
#include <map>

#include "graph/infer.h"
#include "ops/concat.h"
#include "ops/control_flow.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/reshape.h"
#include "ops/rules.h"
#include "ops/softmax.h"
#include "ops/transpose.h"
#include "passes/match.h"
#include "passes/orders.h"
#include "passes/rules.h"

namespace netlift::write {
namespace {

using passes::in_source;
using passes::match;

Shape reordered(const Shape& shape, const Axes& order) {
  std::vector<Dim> dims;
  dims.reserve(order.size());
  for (const std::int64_t axis : order) dims.push_back(shape[axis]);
  return dims;
}

// The rank of the image that a convolution or pooling takes, or 0 for any other operator.
int image_rank(const RewriteSite& site) {
  if (const auto* pool = site.op.as<ops::Pool>()) return static_cast<int>(pool->size.size()) + 2;
  const bool convolves =
      site.op.as<ops::Conv>() != nullptr || site.op.as<ops::ConvTranspose>() != nullptr;
  return convolves ? site.graph.shape(site.inputs[1]).rank() : 0;
}

// Moves a transpose to channels-last from before a softmax to after it. netlift's own rules leave
// it there, because its kernel prefers the last axis.
Wire sink_past_softmax(const RewriteSite& site) {
  const auto node = match<ops::Softmax>(site);
  const auto before =
      node ? match<ops::Transpose>(node.inputs[0]) : passes::Match<ops::Transpose>{};
  if (!before || before->order.size() < 3 ||
      before->order != to_channels_last(static_cast<int>(before->order.size()))) {
    return {};
  }
  const ops::Softmax softmax{in_source({node->axis}, before->order)[0], node->log};
  return transpose(emit(softmax, {before.inputs[0]}), before->order);
}

// Moves a transpose to channels-last past a reshape that only splits or joins the channels, as
// group normalisation does.
Wire sink_past_regrouping(const RewriteSite& site) {
  const auto node = match<ops::Reshape>(site);
  const auto before =
      node ? match<ops::Transpose>(node.inputs[0]) : passes::Match<ops::Transpose>{};
  const Shape& to = site.graph.shape(site.outputs[0]);
  if (!before || !to.is_ranked() || !node.inputs[0].shape().is_ranked()) return {};
  const Wire source = before.inputs[0];
  const int rank = source.rank();
  const int channel_axes = rank > 2 ? static_cast<int>(before->order[1]) - 1 : 0;
  const int kept = rank - channel_axes;
  const auto order_for = [&](int all) {
    Axes order{0};
    std::ranges::copy(axis_range(all - kept + 1, all), std::back_inserter(order));
    std::ranges::copy(axis_range(1, all - kept + 1), std::back_inserter(order));
    return order;
  };
  if (channel_axes < 1 || to.rank() <= kept || before->order != order_for(rank)) return {};
  const Shape channels = to.part(kept, to.rank());
  if (to.part(0, kept) != node.inputs[0].shape().part(0, kept) || !channels.is_fixed()) return {};
  const Wire regrouped = reshape(source, {size_of(source, 0), source.integers(channels.sizes()),
                                          sizes_of(source, channel_axes + 1, rank)});
  return transpose(regrouped, order_for(to.rank()));
}

// Removes a transpose before flatten and a dense layer, by reordering the rows of the weights.
Wire fold_into_dense(const RewriteSite& site) {
  const auto dense = match<ops::MatMul>(site);
  if (!dense || !passes::is_constant(dense.inputs[1]) || dense.inputs[1].rank() != 2) return {};
  const auto flat = match<ops::Reshape>(dense.inputs[0]);
  const auto before =
      flat ? match<ops::Transpose>(flat.inputs[0]) : passes::Match<ops::Transpose>{};
  if (!before || before->order[0] != 0 || !site.has_one_use(dense.inputs[0].value())) return {};
  const Wire image = flat.inputs[0];
  const Wire weights = dense.inputs[1];
  if (!image.shape().is_ranked() || !dense.inputs[0].shape().is_ranked()) return {};
  const Shape row = image.shape().part(1, image.rank());
  if (!row.is_fixed() || dense.inputs[0].rank() != 2 || row.size() != weights.shape()[0]) return {};
  Axes order = passes::inverse(before->order);
  order.erase(order.begin());
  for (std::int64_t& axis : order) --axis;
  order.push_back(row.rank());
  const Wire rows = transpose(reshape(weights, {image.integers(row.sizes()), -1}), order);
  const std::int64_t width = row.size().number();
  return matmul(reshape(before.inputs[0], {-1, width}), reshape(rows, {width, -1}));
}

Subgraph inside(const Subgraph& graph) {
  return std::make_shared<const Graph>(channels_first_inside(*graph));
}

// The rewrite behind `channels_first_inside`.
class LayoutRewriter {
 public:
  std::vector<Value> rewrite(const RewriteSite& site) {
    if (const auto* op = site.op.as<ops::If>())
      return site.graph.add_node(ops::If{inside(op->then_branch), inside(op->else_branch)},
                                 site.inputs);
    if (const auto* op = site.op.as<ops::While>())
      return site.graph.add_node(ops::While{inside(op->condition), inside(op->body)}, site.inputs);
    if (site.outputs.size() != 1 || site.graph.fact(site.outputs[0]).constant) return {};
    Wire y = wrap(site);
    for (const auto rule :
         {sink_past_softmax, passes::sink_transpose, sink_past_regrouping, fold_into_dense}) {
      if (!y) y = rule(site);
    }
    if (!y) y = sink_past_residual(site);
    return y ? std::vector{y.value()} : std::vector<Value>{};
  }

 private:
  Wire wrap(const RewriteSite& site) {
    const int rank = image_rank(site);
    if (rank == 0) return {};
    std::vector<Wire> inputs = passes::wires(site.graph, site.inputs);
    const Axes order = to_channels_first(rank);
    if (const auto before = match<ops::Transpose>(inputs[0])) {
      inputs[0] = transpose(before.inputs[0], in_source(order, before->order));
    } else {
      inputs[0] = channels_first_copies_[inputs[0].value()] = transpose(inputs[0], order);
    }
    return transpose(emit(ChannelsFirst{site.op}, inputs), to_channels_last(rank));
  }

  // Moves a transpose past an elementwise operator or a Concat whose other operands exist in
  // channels-first form already, because a convolution reads them. Residual connections are like
  // this.
  Wire sink_past_residual(const RewriteSite& site) {
    const auto* joins = site.op.as<ops::Concat>();
    if (site.inputs.size() < 2 || (joins == nullptr && !site.op.traits().elementwise)) return {};
    const Shape& shape = site.graph.shape(site.outputs[0]);
    if (!shape.is_ranked() || shape.rank() < 3) return {};
    const Axes order = to_channels_last(shape.rank());
    std::vector<Wire> sources;
    bool saves_one = false;
    for (const Wire input : passes::wires(site.graph, site.inputs)) {
      const auto before = match<ops::Transpose>(input);
      const bool is_transposed = before && before->order == order;
      if (!is_transposed &&
          (!channels_first_copies_.contains(input.value()) || input.rank() != shape.rank()))
        return {};
      sources.push_back(is_transposed ? before.inputs[0] : channels_first_copies_[input.value()]);
      saves_one = saves_one || is_transposed;
    }
    if (!saves_one) return {};
    const Op op = joins != nullptr ? ops::Concat{in_source({joins->axis}, order)[0]} : site.op;
    return transpose(emit(op, sources), order);
  }

  // The channels-first copies that `wrap` has made, by their channels-last source.
  std::map<Value, Wire> channels_first_copies_;
};

}  // namespace

std::vector<Shape> ChannelsFirst::shapes(Facts in) const {
  const int rank = in[0].shape.rank();
  const Fact last{in[0].dtype, reordered(in[0].shape, to_channels_last(rank))};
  std::vector<const Fact*> facts{&last};
  for (int index = 1; index < in.size(); ++index)
    facts.push_back(in.has(index) ? &in[index] : nullptr);
  return {reordered(op.shapes(Facts(facts))[0], to_channels_first(rank))};
}

void ChannelsFirst::run(Inputs in, Outputs out) const {
  const int rank = in[0].rank();
  std::vector<Tensor> operands(in.begin(), in.end());
  operands[0] = run_op(ops::Transpose{to_channels_last(rank)}, in.first(1))[0];
  ops::set_output(run_op(ops::Transpose{to_channels_first(rank)}, run_op(op, operands))[0], out[0]);
}

Axes to_channels_first(int rank) { return passes::inverse(to_channels_last(rank)); }

Axes to_channels_last(int rank) {
  Axes order = axis_range(0, rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Graph channels_first_inside(const Graph& graph) {
  LayoutRewriter layouts;
  return prune(rewrite(graph, [&](const RewriteSite& site) { return layouts.rewrite(site); }));
}

}  // namespace netlift::write
