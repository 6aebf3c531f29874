#include <algorithm>

#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/orders.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// `input`, if the operator only changes its shape and moves no element. No value otherwise.
Wire reshaped_in(const Op& op, Wire input) {
  const auto* permutation = op.as<ops::Transpose>();
  const bool is_idle =
      permutation != nullptr && passes::moves_no_element(input.shape(), permutation->order);
  return is_idle || op.traits().reshapes ? input : Wire();
}

Wire merged_reshapes(const NodeWriter& node) {
  if (!node[0] || !reshaped_in(node.op(), node[0])) return {};
  const Shape& shape = node.result().shape();
  if (node[0].shape() == shape) return node[0];
  for (const Wire x : node.replacements(node[0])) {
    const Node* producer = x.graph().producer(x.value());
    const Wire base =
        producer != nullptr ? reshaped_in(producer->op, {x.graph(), producer->inputs[0]}) : Wire();
    if (!base) continue;
    if (base.shape() == shape) return base;
    if (const std::optional<Axes> sizes = constant_sizes(base.shape(), shape))
      return emit(ops::Reshape{.zero_copies = true}, {base, base.integers(*sizes)});
  }
  return {};
}

Wire merged_transposes(const NodeWriter& node) {
  const auto* second = node.op().as<ops::Transpose>();
  for (const Wire x : second != nullptr ? node.replacements(node[0]) : Wires{}) {
    if (const auto first = match<ops::Transpose>(x))
      return transpose(first.inputs[0], passes::in_source(second->order, first->order));
  }
  return {};
}

// A gather with batch axes as a plain one: the rows of all batches are merged into one axis, and
// each index is offset by the start of its batch.
Wire decompose_batched_gather(NodeWriter& node, const ops::Gather& op) {
  if (op.batch_axes == 0) return {};
  const int axis = resolve_axis(op.axis, node[0].rank());
  const int batch_axes = op.batch_axes;
  const Wire x = move_axis(node[0], axis, batch_axes);
  const Wire length = length_of(x, batch_axes);
  Wire indices = int64(node[1]);
  if (op.wraps_negative) indices = indices % length;
  const Wire batch = sizes_of(x, 0, batch_axes);
  const Wire starts = arange(reduce(Reduction::product, batch, {0})) * length;
  const int own_axes = indices.rank() - batch_axes;
  const Wire rows =
      take_nonnegative(merge_axes(x, 0, batch_axes + 1),
                       indices + reshape(starts, {batch, x.integers(Axes(own_axes, 1))}));
  Axes order = axis_range(0, rows.rank());
  std::rotate(order.begin() + batch_axes, order.begin() + batch_axes + own_axes,
              order.begin() + axis + own_axes);
  return transpose(rows, order);
}

// For padded positions along an axis of `size` elements, the index of the element that each
// repeats. In constant mode the index `size` stands for the fill value.
Wire source_indices(ops::Pad::Mode mode, Wire places, Wire size) {
  using enum ops::Pad::Mode;
  const auto modulo = [&](Wire period) { return places % maximum(period, 1); };
  if (mode == wrap) return modulo(size);
  if (mode == edge) return clamped(places, size.scalar(0), size - 1);
  if (mode == constant) return select(places < 0, size, minimum(places, size));
  const Wire period = mode == reflect ? size * 2 - 2 : size * 2;
  const Wire phase = modulo(period);
  return select(phase < size, phase, (mode == reflect ? period : period - 1) - phase);
}

Wire decompose_pad(NodeWriter& node, const ops::Pad& op) {
  Wire x = node[0];
  const Wire amounts = reshape(int64(node[1]), {-1});
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Wire before = pick(amounts, 0, 2 * axis);
    const Wire after = pick(amounts, 0, 2 * axis + 1);
    if (before.fact().scalar() == 0 && after.fact().scalar() == 0) continue;
    const Wire size = length_of(x, axis);
    if (is_constant(before) && is_constant(after) && before.fact().scalar() <= 0 &&
        after.fact().scalar() <= 0) {
      x = slice(x, axis, -before, after.fact().scalar() == 0 ? Size(ops::Slice::past_last) : after);
      continue;
    }
    const Wire places = source_indices(op.mode, arange(size + before + after) - before, size);
    if (op.mode == ops::Pad::Mode::constant)
      x = with_extra_slice(x, axis, node[2] ? as_scalar(node[2]) : x.scalar(0));
    x = take_nonnegative(x, places, axis);
  }
  return x;
}

}  // namespace

Wires merge_with_previous_move(NodeWriter& node) {
  Wire y = merged_transposes(node);
  if (!y) y = merged_reshapes(node);
  return y ? Wires{y} : Wires{};
}

std::optional<Axes> constant_sizes(const Shape& from, const Shape& to) {
  if (!to.is_ranked()) return std::nullopt;
  Axes sizes;
  bool may_be_empty = false;
  for (int axis = 0; axis < to.rank(); ++axis) {
    const Dim& size = to[axis];
    if (size == 0) return std::nullopt;
    const bool is_copied = from.is_ranked() && axis < from.rank() && from[axis] == size;
    sizes.push_back(size.is_number() ? size.number() : is_copied ? 0 : -1);
    // If another size is 0 at run time, a size of -1 cannot be inferred.
    may_be_empty = may_be_empty || (sizes.back() == 0 && depends_on_data(size));
  }
  if (std::ranges::count(sizes, -1) > (may_be_empty ? 0 : 1)) return std::nullopt;
  return sizes;
}

bool padding_fits_axes(const NodeWriter& node) {
  const std::optional<Axes> amounts = node[1].fact().integers();
  for (int index = 0; amounts && index < std::ssize(*amounts); ++index) {
    const Dim& size = node[0].shape()[index / 2];
    if ((*amounts)[index] < 0 || (size.is_number() && (*amounts)[index] >= size.number()))
      return false;
  }
  return amounts.has_value();
}

void add_movement_decompositions(TranslationTable& table) {
  table.add_each(decompose_batched_gather, decompose_pad);
}

}  // namespace netlift::write
