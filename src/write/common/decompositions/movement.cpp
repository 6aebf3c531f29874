#include <algorithm>

#include "ops/cast.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/orders.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::writing {
namespace {

// The input of a node that only gives it another shape.
Wire reshaped_in(const Op& op, Wire input) {
  const auto* turn = op.as<ops::Transpose>();
  const bool is_idle = turn != nullptr && passes::moves_no_element(input.shape(), turn->order);
  return is_idle || op.traits().reshapes ? input : Wire();
}

Wire merged_reshapes(const Call& call) {
  if (!call[0] || !reshaped_in(call.op(), call[0])) return {};
  const Shape& shape = call.result().shape();
  if (call[0].shape() == shape) return call[0];
  for (const Wire x : call.stand_ins(call[0])) {
    const Node* node = x.graph().producer(x.value());
    const Wire base =
        node != nullptr ? reshaped_in(node->op, {x.graph(), node->inputs[0]}) : Wire();
    if (!base) continue;
    if (base.shape() == shape) return base;
    if (const std::optional<Axes> sizes = constant_sizes(base.shape(), shape))
      return emit(ops::Reshape{.zero_copies = true}, {base, base.integers(*sizes)});
  }
  return {};
}

Wire merged_transposes(const Call& call) {
  const auto* second = call.op().as<ops::Transpose>();
  for (const Wire x : second != nullptr ? call.stand_ins(call[0]) : Wires{}) {
    if (const auto first = match<ops::Transpose>(x))
      return transpose(first.inputs[0], passes::in_source(second->order, first->order));
  }
  return {};
}

// Rows of all batches become one axis, and each index gains its batch's start.
Wire spell_batched_gather(Call& call, const ops::Gather& op) {
  if (op.batch_axes == 0) return {};
  const int axis = resolve_axis(op.axis, call[0].rank());
  const int batch_axes = op.batch_axes;
  const Wire x = move_axis(call[0], axis, batch_axes);
  const Wire length = length_of(x, batch_axes);
  Wire indices = cast(call[1], DType::int64);
  if (op.wraps_negative) indices = binary(BinaryFunction::floor_modulo, indices, length);
  const Wire batch = sizes_of(x, 0, batch_axes);
  const Wire starts = count_up_to(reduce(ops::Reduce::Kind::product, batch, {0})) * length;
  const int own_axes = indices.rank() - batch_axes;
  const Wire rows = take(merge_axes(x, 0, batch_axes + 1), 0,
                         indices + reshape(starts, {batch, x.integers(Axes(own_axes, 1))}));
  Axes order = axis_range(0, rows.rank());
  std::rotate(order.begin() + batch_axes, order.begin() + batch_axes + own_axes,
              order.begin() + axis + own_axes);
  return transpose(rows, order);
}

// The element of an axis that stands at each of `places`. `size` is the place of the fill.
Wire source_places(ops::Pad::Mode mode, Wire places, Wire size) {
  using enum ops::Pad::Mode;
  const auto modulo = [&](Wire period) {
    return binary(BinaryFunction::floor_modulo, places,
                  binary(BinaryFunction::maximum, period, size.scalar(1)));
  };
  if (mode == wrap) return modulo(size);
  if (mode == edge) return clamped(places, size.scalar(0), size - 1);
  if (mode == constant) {
    return select(is_below(places, size.scalar(0)), size,
                  binary(BinaryFunction::minimum, places, size));
  }
  const Wire period = mode == reflect ? size * 2 - 2 : size * 2;
  const Wire phase = modulo(period);
  return select(is_below(phase, size), phase, (mode == reflect ? period : period - 1) - phase);
}

Wire spell_pad(Call& call, const ops::Pad& op) {
  Wire x = call[0];
  const Wire amounts = reshape(cast(call[1], DType::int64), {-1});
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
    const Wire places = source_places(op.mode, count_up_to(size + before + after) - before, size);
    if (op.mode == ops::Pad::Mode::constant)
      x = extended(x, axis, call[2] ? as_scalar(call[2]) : x.scalar(0));
    x = take(x, axis, places);
  }
  return x;
}

}  // namespace

Wires tidy(Call& call) {
  Wire y = merged_transposes(call);
  if (!y) y = merged_reshapes(call);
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
    // Beside a size of 0, -1 could be anything.
    may_be_empty = may_be_empty || (sizes.back() == 0 && depends_on_data(size));
  }
  if (std::ranges::count(sizes, -1) > (may_be_empty ? 0 : 1)) return std::nullopt;
  return sizes;
}

bool repeats_within_reach(const Call& call) {
  const std::optional<Axes> amounts = call[1].fact().integers();
  for (int index = 0; amounts && index < std::ssize(*amounts); ++index) {
    const Dim& size = call[0].shape()[index / 2];
    if ((*amounts)[index] < 0 || (size.is_number() && (*amounts)[index] >= size.number()))
      return false;
  }
  return amounts.has_value();
}

void add_movement_spellings(Table& table) {
  table.add<ops::Gather>(spell_batched_gather);
  table.add<ops::Pad>(spell_pad);
}

}  // namespace netlift::writing
