#include <algorithm>

#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/normalize.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/shape_of.h"
#include "ops/softmax.h"
#include "ops/transpose.h"
#include "passes/match.h"
#include "passes/orders.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

// The order that is left when some of the transposed tensor's axes are dropped.
Axes order_without(const Axes& axes, const Axes& order) {
  const Axes dropped = in_source(axes, order);
  Axes result;
  for (const std::int64_t axis : order) {
    if (std::ranges::count(dropped, axis) > 0) continue;
    result.push_back(
        axis - std::ranges::count_if(dropped, [&](std::int64_t other) { return other < axis; }));
  }
  return result;
}

// Returns the tensor whose transpose by `order` is `x`, if getting it moves no elements at run
// time.
Wire untransposed(Wire x, const Axes& order) {
  const auto source = match<ops::Transpose>(x);
  if (source && source->order == order) return source.inputs[0];
  if (!x.shape().is_ranked() || x.rank() > std::ssize(order)) return {};
  if (x.rank() == 0) return x;
  x = unsqueeze(x, axis_range(0, static_cast<int>(order.size()) - x.rank()));
  const bool is_free = is_constant(x) || moves_no_element(x.shape(), inverse(order));
  return is_free ? transpose(x, inverse(order)) : Wire();
}

// Moves a transpose past an operator whose inputs must all have one layout. `op_for` gives the
// operator for the layout before the transpose.
template <class OpFor>
Wire sink_past_all_inputs(const RewriteSite& site, OpFor op_for) {
  const std::vector<Wire> inputs = wires(site.graph, site.inputs);
  for (const Wire input : inputs) {
    const auto transposed = match<ops::Transpose>(input);
    if (!transposed || is_constant(input)) continue;
    std::vector<Wire> sources;
    for (const Wire other : inputs) {
      sources.push_back(untransposed(other, transposed->order));
      if (!sources.back()) return {};
    }
    return transpose(emit(op_for(transposed->order), sources), transposed->order);
  }
  return {};
}

// True if without the transpose the node would no longer work along the last axis. Kernels are
// quickest there, so the transpose is worth keeping.
bool leaves_last_axis(const Axes& axes, const Axes& order) {
  const auto last = std::ssize(order) - 1;
  return in_source(axes, order) == Axes{order.back()} && order.back() != last;
}

// The node's operator for the source's layout, if it only needs its axes renumbered.
std::optional<Op> renumbered(const Op& op, const Axes& order) {
  const auto with_axes = [&](auto attributes) {
    attributes.axes = in_source(attributes.axes, order);
    return Op(std::move(attributes));
  };
  if (const auto* slice = op.as<ops::Slice>()) return with_axes(*slice);
  if (const auto* resize = op.as<ops::Resize>()) return with_axes(*resize);
  if (const auto* reduce = op.as<ops::Reduce>()) return with_axes(*reduce);
  if (const auto* squeeze = op.as<ops::Squeeze>()) return with_axes(*squeeze);
  if (const auto* normalize = op.as<ops::Normalize>()) {
    if (!leaves_last_axis(normalize->axes, order)) return with_axes(*normalize);
  }
  if (const auto* softmax = op.as<ops::Softmax>()) {
    const Axes axes{softmax->axis};
    if (!leaves_last_axis(axes, order))
      return ops::Softmax{in_source(axes, order)[0], softmax->log};
  }
  return std::nullopt;
}

Axes dropped_axes(const Op& op) {
  if (const auto* reduce = op.as<ops::Reduce>()) return reduce->keeps_axes ? Axes{} : reduce->axes;
  if (const auto* squeeze = op.as<ops::Squeeze>()) return squeeze->axes;
  return {};
}

Wire sink_past_first_input(const RewriteSite& site, Wire source, const Axes& order) {
  std::vector<Wire> inputs = wires(site.graph, site.inputs);
  inputs[0] = source;
  if (const auto* second = site.op.as<ops::Transpose>())
    return transpose(source, in_source(second->order, order));
  if (site.op.as<ops::ShapeOf>() != nullptr) {
    return emit(ops::Gather{}, {emit(site.op, inputs), source.integers(order)});
  }
  if (const auto* reshape = site.op.as<ops::Reshape>()) {
    const bool is_needless = !reshape->zero_copies && moves_no_element(source.shape(), order);
    return is_needless ? emit(site.op, inputs) : Wire();
  }
  if (site.op.as<ops::Pad>() != nullptr) {
    inputs[1] = emit(ops::Gather{}, {reshape(inputs[1], {-1, 2}), source.integers(inverse(order))});
    return transpose(emit(site.op, inputs), order);
  }
  const std::optional<Op> op = renumbered(site.op, order);
  return op ? transpose(emit(*op, inputs), order_without(dropped_axes(site.op), order)) : Wire();
}

}  // namespace

Wire sink_transpose(const RewriteSite& site) {
  if (site.op.traits().elementwise)
    return sink_past_all_inputs(site, [&](const Axes&) { return site.op; });
  if (const auto* concat = site.op.as<ops::Concat>()) {
    return sink_past_all_inputs(
        site, [&](const Axes& order) { return ops::Concat{in_source({concat->axis}, order)[0]}; });
  }
  if (site.inputs.empty()) return {};
  const auto first = match<ops::Transpose>(Wire(site.graph, site.inputs[0]));
  return first ? sink_past_first_input(site, first.inputs[0], first->order) : Wire();
}

Wire reshape_idle_transpose(const RewriteSite& site) {
  const auto node = match<ops::Transpose>(site);
  if (!node) return {};
  const Wire x = node.inputs[0];
  if (!moves_no_element(x.shape(), node->order)) return {};
  const auto axes_of_size_one = [](const Shape& shape) {
    Axes axes = axis_range(0, shape.rank());
    std::erase_if(axes, [&](std::int64_t axis) { return shape[axis] != 1; });
    return axes;
  };
  return unsqueeze(squeeze(x, axes_of_size_one(x.shape())),
                   axes_of_size_one(result_of(site).shape()));
}

}  // namespace netlift::passes
