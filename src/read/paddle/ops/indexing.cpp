#include <algorithm>

#include "compose/deferred.h"
#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

// Bounds the nodes that gather_tree unrolls into.
constexpr std::int64_t most_beam_steps = 4096;

// `tested == -1 ? bound : otherwise`, decided now if `tested` is a constant.
Wire where_minus_one(Wire tested, std::int64_t bound, Wire otherwise) {
  const Wire instead = tested.constant(Tensor::of<std::int64_t>({}, {bound}));
  if (const std::optional<double> known = tested.fact().scalar())
    return *known == -1 ? instead : otherwise;
  return select(equal(tested, -1), instead, otherwise);
}

Wire slice_op(OpReader& op) {
  op.ignore("infer_flags");
  if (op.any_rank_input("Input").dtype() == DType::list) return slice_of_array(op);
  const Wire x = op.input("Input");
  const ops::Slice slice{op.integers("axes"),
                         op.known_integers("StridesTensor StridesTensorList strides")};
  const Axes dropped = op.integers("decrease_axis");
  const auto [starts, ends] = slice_bounds(op, x, slice, dropped);
  return squeeze(emit(slice, {x, starts, ends}), dropped);
}

// A size of -1 takes all that lies past the offset.
Wire crop(OpReader& op) {
  Wire x = op.input();
  const Wire sizes = op.required_sizes("Shape ShapeTensor shape");
  const Wire offsets = op.sizes("Offsets OffsetsTensor offsets");
  const bool has_offsets = offsets && offsets.shape().size() != 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Wire size = pick(sizes, 0, axis);
    if (has_offsets) x = slice(x, axis, pick(offsets, 0, axis));
    x = slice(x, axis, 0, where_minus_one(size, ops::Slice::past_last, size));
  }
  return x;
}

Wire repeat_interleave(OpReader& op) {
  op.ignore("output_size");  // This only saves Paddle from summing the counts.
  const Wire x = op.input();
  const int axis = resolve_axis(op.integer("dim axis", 0), x.rank());
  const Wire counts = op.optional_input("RepeatsTensor");
  const std::int64_t count = op.integer("Repeats repeats", 1);
  if (!counts) return repeat_each(x, axis, count);
  const Wire each = reshape(expand(counts, {size_of(x, axis)}), {size_of(x, axis)});
  return take(x, repeated_indices(each), axis);
}

// Each row comes from the input that its id names.
Wire multiplex(OpReader& op) {
  const Wire ids = int64(reshape(op.input("Ids"), {-1}));
  return gather_nd(stack(op.inputs(), 0), stack({ids, arange(size_of(ids, 0))}, 1));
}

// Follows each beam of a beam search back from its last step, as [steps, batch, beams].
Wire gather_tree(OpReader& op) {
  const auto build = [](const std::vector<Wire>& in) {
    const Dim& steps = in[0].shape()[0];
    require(steps.is_number() && steps.number() > 0 && steps.number() <= most_beam_steps,
            "it cannot follow beams over ", steps, " steps");
    std::vector<Wire> path(steps.number());
    Wire beams = indices_like(pick(in[0], 0, 0), 1);
    for (std::int64_t step = steps.number(); step-- > 0;) {
      path[step] = gather_elements(pick(in[0], 0, step), beams, 1);
      beams = gather_elements(pick(in[1], 0, step), beams, 1);
    }
    return stack(path, 0);
  };
  const Wire ids = with_rank(op.input("Ids"), 3);
  return once_known(ids.shape()[0].is_number(), {ids, op.input("Parents")},
                    {ids.dtype(), ids.shape()}, build);
}

Wire gather(OpReader& op) {
  op.ignore("overwrite");
  Wire index = op.input("Index");
  if (index.rank() == 2) index = squeeze(index, {1});
  return emit(ops::Gather{op.known_integer("Axis dim axis", 0)}, {op.input(), index});
}

Wire gather_nd(OpReader& op) {
  return emit(ops::GatherND{.wraps_negative = true}, {op.input(), op.input("Index")});
}

Wire masked_select(OpReader& op) {
  const Wire x = expand(op.input(), {shape_of(op.input("Mask"))});
  const Wire mask = expand(op.input("Mask"), {shape_of(x)});
  return gather_nd(x, nonzero(mask));
}

Wire embedding(OpReader& op) {
  op.ignore(
      "is_sparse sparse is_distributed remote_prefetch trainer_id slot height_sections epmap "
      "table_names grad_inplace entry entry_config table_class");
  Wire ids = op.input("Ids");
  if (op.type() == "lookup_table") ids = squeeze(ids, {-1});
  const Wire rows = take_nonnegative(op.input("W"), ids);
  const std::int64_t padding = op.integer("padding_idx", -1);
  if (padding == -1) return rows;
  return masked_fill(rows, unsqueeze(equal(ids, static_cast<double>(padding)), {-1}), 0);
}

Wire flip_op(OpReader& op) { return flip(op.input(), op.known_integers("axis dims")); }

Wire roll_op(OpReader& op) {
  const Wire x = op.input();
  const Wire shifts = op.required_sizes("ShiftsTensor shifts");
  const Axes axes = op.integers("axis");
  return axes.empty() ? reshape(roll(flatten(x), {0}, shifts), {shape_of(x)})
                      : roll(x, axes, shifts);
}

}  // namespace

std::pair<Wire, Wire> slice_bounds(OpReader& op, Wire x, const ops::Slice& slice,
                                   const Axes& dropped) {
  const Wire starts = op.required_sizes("StartsTensor StartsTensorList starts");
  const Wire ends = op.required_sizes("EndsTensor EndsTensorList ends");
  std::vector<Size> stops;
  for (std::int64_t index = 0; index < std::ssize(slice.axes); ++index) {
    Wire end = pick(ends, 0, index);
    if (index < std::ssize(slice.steps) && slice.steps[index] < 0) {
      // Going backwards, Paddle 2 takes -1, and nothing else, to lie before the first element.
      if (!op.is_from_json()) {
        end = where_minus_one(end, ops::Slice::before_first,
                              maximum(end, -length_of(x, slice.axes[index])));
      }
    } else if (std::ranges::count(dropped, slice.axes[index]) > 0) {
      // x[-1] is written as the range from -1 to 0.
      end = where_minus_one(pick(starts, 0, index), ops::Slice::past_last, end);
    }
    stops.emplace_back(end);
  }
  return {starts, size_list(x, stops)};
}

OpFamily indexing_ops() {
  return {
      {"slice strided_slice", slice_op, "Input starts ends strides"},
      {"gather index_select", gather, "X Index axis"},
      {"gather_nd", gather_nd, "X Index"},
      {"masked_select", masked_select, "X Mask", "Y"},
      {"where_index nonzero", [](OpReader& op) { return nonzero(op.input("Condition")); },
       "Condition"},
      {"take_along_axis",
       [](OpReader& op) {
         return gather_elements(op.input("Input"), op.input("Index"), op.integer("Axis axis"));
       },
       "Input Index", "Result"},
      {"index_sample",
       [](OpReader& op) { return gather_elements(op.input(), op.input("Index"), 1); }, "X Index"},
      {"lookup_table lookup_table_v2 embedding", embedding, "Ids W"},
      {"crop crop_tensor", crop, "X shape offsets"},
      {"repeat_interleave repeat_interleave_with_tensor_index", repeat_interleave,
       "X RepeatsTensor"},
      {"multiplex", multiplex, "X Ids"},
      {"gather_tree", gather_tree, "Ids Parents"},
      {"flip reverse", flip_op, "X axis"},
      {"roll", roll_op, "X shifts"},
  };
}

}  // namespace netlift::paddle
