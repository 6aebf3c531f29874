#include <algorithm>
#include <cmath>

#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "write/paddle/dialect.h"

namespace netlift::write::paddle {
namespace {

// Adds an op that has a second result, XShape, which only training reads.
Wire write_with_shape(NodeWriter& node, const char* type, const Operands& operands,
                      Attributes attributes) {
  const Fact shape{node[0].dtype(), join({0}, node[0].shape())};
  return write_op(node, type, operands, std::move(attributes),
                  {{"Out", node.result().fact()}, {"XShape", shape}})[0];
}

// Adds sizes as one int32 operand each, so that Paddle can infer the rank from their number.
void add_sizes(Operands& operands, const std::string& slot, Wire sizes) {
  sizes = as_list(sizes);
  if (const auto joined = match<ops::Concat>(sizes)) {
    for (const Wire part : joined.inputs) add_sizes(operands, slot, part);
    return;
  }
  for (std::int64_t index = 0; index < sizes.shape()[0].number(); ++index)
    operands.emplace_back(slot, int32(entry(sizes, index)));
}

// A size of 0 that means "copy the input's" is never written, since Paddle honours it only if the
// input has elements.
Wire write_reshape(NodeWriter& node, const ops::Reshape& op) {
  const Wire x = node[0];
  const Shape& shape = node.result().shape();
  Axes known;
  for (const Dim& size : shape.dims()) known.push_back(size.is_number() ? size.number() : -1);
  Operands operands{{"X", x}};
  if (std::ranges::count(known, -1) + std::ranges::count(known, 0) <= 1)
    return write_with_shape(node, "reshape2", operands, {{"shape", known}});
  for (int axis = 0; axis < shape.rank(); ++axis) {
    Wire size = entry(node[1], axis);
    if (known[axis] >= 0) {
      size = x.integers({known[axis]});
    } else if (axis < x.rank() && x.shape()[axis] == shape[axis]) {
      size = size_of(x, axis);
    } else if (axis < x.rank() && op.zero_copies) {
      size = select(equal(size, 0), size_of(x, axis), size);
    }
    add_sizes(operands, "ShapeTensor", size);
  }
  return write_with_shape(node, "reshape2", operands, {{"shape", Axes(shape.rank(), -1)}});
}

Axes sorted_axes(Axes axes, int rank) {
  axes = resolved_axes(std::move(axes), rank);
  std::ranges::sort(axes);
  return axes;
}

// Paddle's squeeze keeps an axis that it does not know to have size 1, so that case is a reshape.
Wire write_squeeze(NodeWriter& node, const ops::Squeeze& op) {
  const Wire x = node[0];
  const Axes axes = sorted_axes(op.axes, x.rank());
  if (std::ranges::all_of(axes, [&](std::int64_t axis) { return x.shape()[axis] == 1; }))
    return write_with_shape(node, "squeeze2", {{"X", x}}, {{"axes", axes}});
  std::vector<Size> sizes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) sizes.emplace_back(size_of(x, axis));
  }
  return reshape(x, sizes);
}

// Indices as int64, with `sizes` added to the negative ones if they count from the end.
Wire wrapped(Wire indices, Wire sizes, bool wraps_negative) {
  indices = int64(indices);
  if (!wraps_negative) return indices;
  const Wire is_negative = indices < 0;
  return is_zeros(is_negative) ? indices : indices + int64(is_negative) * sizes;
}

// A bound of a slice, counted from the front and clamped to its axis.
Wire within_axis(Wire bound, Wire length) {
  const Wire zero = length.scalar(0);
  const std::optional<double> known = bound.fact().scalar();
  if (!known) return clamped(wrapped(bound, length, true), zero, length);
  if (known == 0) return bound;
  if (known >= INT32_MAX) return length;
  return known > 0 ? minimum(bound, length) : maximum(bound + length, zero);
}

// A slice with steps of 1. Paddle's versions differ on bounds that cross or lie outside their axis,
// so the bounds are clamped first.
Wire write_unit_slice(NodeWriter& node, const Axes& axes) {
  const Wire x = node[0];
  Wires starts;
  Wires ends;
  for (std::int64_t index = 0; index < std::ssize(axes); ++index) {
    const auto bound = [&](Wire all) {
      return within_axis(entry(all, index), size_of(x, axes[index]));
    };
    const Wire start = starts.emplace_back(bound(node[1]));
    const Wire end = bound(node[2]);
    ends.push_back(is_zeros(start) ? end : maximum(start, end));
  }
  Operands operands{{"Input", x}};
  const auto known_or_added = [&](const char* slot, const Wires& bounds) {
    const std::optional<Axes> known = concat(bounds, 0).fact().integers();
    for (const Wire bound : known ? Wires{} : bounds) add_sizes(operands, slot, bound);
    return known.value_or(Axes(axes.size(), -1));
  };
  const Axes first = known_or_added("StartsTensorList", starts);
  const Axes last = known_or_added("EndsTensorList", ends);
  const bool is_known = operands.size() == 1;
  return write_op(node, "slice", operands,
                  {{"axes", axes},
                   {"starts", first},
                   {"ends", last},
                   {"infer_flags", Axes(axes.size(), is_known ? 1 : -1)},
                   {"decrease_axis", Axes{}}});
}

// Slices or repeats one axis of a tensor that has too many axes for Paddle's kernel: `move` is
// applied to the axis's indices, and the result is gathered.
template <class Move>
Wire moved_by_indices(Wire x, std::int64_t axis, const Move& move) {
  return take_nonnegative(x, move(arange(length_of(x, axis))), axis);
}

// Paddle's versions differ on the bounds of `strided_slice`, so that op is only given a whole axis.
// A plain slice before it applies the bounds.
Wire write_slice(NodeWriter& node, const ops::Slice& op) {
  Wire x = node[0];
  const bool has_unit_steps = are_all_ones(op.steps);
  if (has_unit_steps && node.result().shape() == x.shape()) return x;
  const Axes axes = resolved_axes(op.axes, x.rank());
  if (has_unit_steps && !has_too_many_axes(x)) return write_unit_slice(node, axes);
  for (std::int64_t index = 0; index < std::ssize(axes); ++index) {
    const std::int64_t axis = axes[index];
    const std::int64_t signed_step =
        has_unit_steps ? 1 : std::clamp<std::int64_t>(op.steps[index], -INT32_MAX, INT32_MAX);
    const std::int64_t step = std::abs(signed_step);
    Wire begin = entry(node[1], index);
    Wire end = entry(node[2], index);
    if (has_too_many_axes(x)) {
      x = moved_by_indices(x, axis,
                           [&](Wire all) { return slice(all, 0, begin, end, signed_step); });
      continue;
    }
    if (signed_step < 0) {
      x = write_op(node, "flip", {{"X", x}}, {{"axis", Axes{axis}}}, {{"Out", x.fact()}})[0];
      begin = -1 - begin;
      end = -1 - end;
    }
    if (const Wire part = slice(x, axis, begin, end); part.shape() != x.shape()) x = part;
    if (step == 1) continue;
    const Attributes attributes{{"axes", Axes{axis}},      {"starts", Axes{0}},
                                {"ends", Axes{INT32_MAX}}, {"strides", Axes{step}},
                                {"infer_flags", Axes{1}},  {"decrease_axis", Axes{}}};
    const Fact thinned{x.dtype(), x.shape().with(axis, ceil_div(x.shape()[axis], step))};
    x = write_op(node, "strided_slice", {{"Input", x}}, attributes, {{"Out", thinned}})[0];
  }
  return x;
}

Wire write_gather(NodeWriter& node, const ops::Gather& op) {
  if (op.batch_axes != 0) return {};
  const Wire x = node[0];
  const int axis = resolve_axis(op.axis, x.rank());
  const Wire indices = wrapped(node[1], length_of(x, axis), op.wraps_negative);
  if (indices.rank() <= 1 && is_constant(indices) && indices.shape().size() == 1 &&
      !has_too_many_axes(x)) {
    const Wire row = slice(x, axis, indices, indices + 1);
    return indices.rank() == 0 ? squeeze(row, {axis}) : row;
  }
  if (axis == 0 && x.rank() == 2 && is_constant(x) && is_float(x.dtype()) && indices.rank() > 0) {
    return write_op(node, "lookup_table_v2", {{"W", node.weight(x)}, {"Ids", indices}},
                    {{"padding_idx", -1}, {"is_sparse", false}});
  }
  const Wire list = as_list(indices);
  const Fact rows{x.dtype(), x.shape().with(axis, list.shape()[0])};
  const Wire y =
      write_op(node, "gather", {{"X", x}, {"Index", list}}, {{"axis", axis}}, {{"Out", rows}})[0];
  if (indices.rank() <= 1) return indices.rank() == 0 ? squeeze(y, {axis}) : y;
  return reshape(y, {sizes_of(x, 0, axis), sizes_of(indices, 0, indices.rank()),
                     sizes_of(x, axis + 1, x.rank())});
}

Wire nonnegative_indices(const NodeWriter& node, bool wraps_negative) {
  const auto depth = static_cast<int>(node[1].shape()[-1].number());
  return wrapped(node[1], sizes_of(node[0], 0, depth), wraps_negative);
}

// `put_along_axis` applies its updates in order, as the source does where an index occurs twice. It
// is given x as a matrix with one row for each index.
Wire write_scatter(NodeWriter& node, const ops::ScatterND& op) {
  using enum ops::ScatterND::Update;
  const Wire x = node[0];
  const Wire places = nonnegative_indices(node, op.wraps_negative);
  if (op.update == add)
    return write_op(node, "scatter_nd_add", {{"X", x}, {"Index", places}, {"Updates", node[2]}});
  if (op.update > max) return {};
  const auto depth = static_cast<int>(places.shape()[-1].number());
  const auto count_of = [](Wire sizes) {
    return reduce(Reduction::product, size_list(sizes, {1, sizes}), {0}, true);
  };
  const Wire count = count_of(sizes_of(places, 0, places.rank() - 1));
  const Wire width = count_of(sizes_of(x, depth, x.rank()));
  Wire row = places.scalar(0);
  for (int axis = 0; axis < depth; ++axis) row = row * length_of(x, axis) + pick(places, -1, axis);
  const Wire matrix = reshape(x, {count_of(sizes_of(x, 0, depth)), width});
  constexpr std::array reductions{"assign", "add", "mul", "amin", "amax"};
  Wire y = write_op(node, "put_along_axis",
                    {{"Input", matrix},
                     {"Index", expand(reshape(row, {count, 1}), {count, width})},
                     {"Value", reshape(node[2], {count, width})}},
                    {{"Axis", 0}, {"Reduce", reductions.at(static_cast<int>(op.update))}},
                    {{"Result", matrix.fact()}})[0];
  y = reshape(y, {sizes_of(x, 0, x.rank())});
  if (op.update < min || !is_float(x.dtype())) return y;
  return y + emit(ops::ScatterND{add}, {nan_or_zero(x), places, nan_or_zero(node[2])});
}

// Paddle takes the result's sizes, or -1 for an axis that stays as it is.
Wire write_expand(NodeWriter& node, const ops::Expand& /*op*/) {
  const Shape& shape = node.result().shape();
  if (node[0].shape() == shape) return node[0];
  Wire x = unsqueeze(node[0], axis_range(0, shape.rank() - node[0].rank()));
  const Wire asked = as_list(node[1]);
  Axes known;
  std::vector<Size> sizes;
  bool is_computed = false;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    known.push_back(shape[axis].is_number() ? shape[axis].number() : -1);
    Wire size = size_of(shape[axis].is_number() ? node.result() : x, axis);
    if (!shape[axis].is_number() && shape[axis] != x.shape()[axis]) {
      const Wire wanted = entry(asked, axis - shape.rank() + asked.shape()[0].number());
      size = x.shape()[axis] == 1 ? wanted : select(equal(size, 1), wanted, size);
      is_computed = true;
    }
    sizes.emplace_back(size);
    if (has_too_many_axes(x) && shape[axis] != x.shape()[axis])
      x = moved_by_indices(x, axis, [&](Wire all) { return expand(all, {size}); });
  }
  if (has_too_many_axes(x)) return x;
  Operands operands{{"X", x}};
  if (is_computed) add_sizes(operands, "expand_shapes_tensor", size_list(x, sizes));
  return write_op(node, "expand_v2", operands, {{"shape", known}});
}

Wire write_tile(NodeWriter& node, const ops::Tile& /*op*/) {
  if (Wire x = node[0]; has_too_many_axes(x)) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      const Wire count = entry(node[1], axis);
      if (count.fact().scalar() == 1) continue;
      x = moved_by_indices(x, axis, [&](Wire all) { return emit(ops::Tile{}, {all, count}); });
    }
    return x;
  }
  const std::optional<Axes> counts = node[1].fact().integers();
  Operands operands{{"X", node[0]}};
  if (!counts) add_sizes(operands, "repeat_times_tensor", node[1]);
  return write_op(node, "tile", operands,
                  {{"repeat_times", counts.value_or(Axes(node[0].rank(), -1))}});
}

// Pads with `pad3d`, which takes five axes and pads the last three. Paddle 3's oneDNN kernel for
// the general `pad` writes out of bounds.
Wire write_pad(NodeWriter& node, const ops::Pad& op) {
  using enum ops::Pad::Mode;
  const int rank = node[0].rank();
  const std::optional<double> fill = node[2] ? node[2].fact().scalar() : 0;
  Axes amounts = node[1].fact().integers().value_or(Axes{});
  if (amounts.empty() || std::ranges::min(amounts) < 0 || rank > 5 || op.mode == symmetric)
    return {};
  // The fill value must fit a float32 attribute. An int64 from 2^53 up has been rounded already,
  // when it was read as a double.
  if (!fill || static_cast<float>(*fill) != *fill) return {};
  if (is_integer(node[0].dtype()) && std::abs(*fill) >= 0x1p53) return {};
  if (op.mode != constant && !padding_fits_axes(node)) return {};
  amounts.insert(amounts.begin(), 10 - amounts.size(), 0);
  if (std::ranges::max(std::span(amounts).first(4)) > 0) return {};
  const Axes added = axis_range(0, 5 - rank);
  const Fact padded{node[0].dtype(), join(Axes(added.size(), 1), node.result().shape())};
  constexpr std::array modes{"constant", "reflect", "", "replicate", "circular"};
  const Attributes attributes{
      {"paddings", Axes{amounts[8], amounts[9], amounts[6], amounts[7], amounts[4], amounts[5]}},
      {"mode", modes.at(static_cast<int>(op.mode))},
      {"value", *fill},
      {"data_format", "NCDHW"}};
  return squeeze(
      write_op(node, "pad3d", {{"X", unsqueeze(node[0], added)}}, attributes, {{"Out", padded}})[0],
      added);
}

Wire write_concat(NodeWriter& node, const ops::Concat& op) {
  Operands operands;
  for (const Wire part : node.inputs()) {
    if (part.shape()[op.axis] != 0) operands.emplace_back("X", part);
  }
  if (operands.size() <= 1) return operands.empty() ? node[0] : operands[0].second;
  return write_op(node, "concat", operands, {{"axis", resolve_axis(op.axis, node[0].rank())}});
}

Wire write_shape(NodeWriter& node, const ops::ShapeOf& /*op*/) {
  const Fact sizes{DType::int32, node.result().shape()};
  return int64(write_op(node, "shape", {{"Input", node[0]}}, {}, {{"Out", sizes}})[0]);
}

}  // namespace

void add_movement_ops(TranslationTable& table) {
  table.add_each(write_reshape, write_squeeze, write_slice, write_gather, write_scatter,
                 write_expand, write_tile, write_pad, write_concat, write_shape);
  table.add<ops::Unsqueeze>([](NodeWriter& node, const ops::Unsqueeze& op) {
    return write_with_shape(node, "unsqueeze2", {{"X", node[0]}},
                            {{"axes", sorted_axes(op.axes, node.result().rank())}});
  });
  table.add<ops::Transpose>([](NodeWriter& node, const ops::Transpose& op) {
    return write_with_shape(node, "transpose2", {{"X", node[0]}}, {{"axis", op.order}});
  });
  table.add<ops::GatherND>([](NodeWriter& node, const ops::GatherND& op) {
    return write_op(node, "gather_nd",
                    {{"X", node[0]}, {"Index", nonnegative_indices(node, op.wraps_negative)}});
  });
  table.add<ops::GatherElements>([](NodeWriter& node, const ops::GatherElements& op) {
    const int axis = resolve_axis(op.axis, node[0].rank());
    const Wire indices = wrapped(node[1], length_of(node[0], axis), true);
    return write_op(node, "take_along_axis", {{"Input", node[0]}, {"Index", indices}},
                    {{"Axis", axis}}, {{"Result", node.result().fact()}});
  });
  table.add<ops::Range>([](NodeWriter& node, const ops::Range&) {
    const auto one = [&](int index) { return reshape(node[index], {1}); };
    return write_op(node, "range", {{"Start", one(0)}, {"End", one(1)}, {"Step", one(2)}});
  });
}

}  // namespace netlift::write::paddle
