#include "read/paddle/ops/indexing.h"

#include <algorithm>

#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "ops/non_zero.h"
#include "read/paddle/ops/arrays.h"
#include "read/paddle/ops/table.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

// Bounds the nodes that gather_tree unrolls into.
constexpr std::int64_t most_beam_steps = 4096;

Wire where_minus_one(Wire tested, std::int64_t bound, Wire otherwise) {
  const Wire instead = tested.constant(Tensor::of<std::int64_t>({}, {bound}));
  if (const std::optional<double> known = tested.fact().scalar())
    return *known == -1 ? instead : otherwise;
  return select(compare(ops::Compare::Relation::equal, tested, tested.scalar(-1)), instead,
                otherwise);
}

Wire slice_op(Call& op) {
  op.ignore("infer_flags");
  if (op.elements("Input").dtype() == DType::list) return slice_of_array(op);
  const Wire x = op.input("Input");
  const ops::Slice slice{op.integers("axes"),
                         op.known_integers("StridesTensor StridesTensorList strides")};
  const Axes dropped = op.integers("decrease_axis");
  const auto [starts, ends] = slice_bounds(op, x, slice, dropped);
  return squeeze(emit(slice, {x, starts, ends}), dropped);
}

// A size of -1 takes all that lies past the offset.
Wire crop(Call& op) {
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

Wire repeat_interleave(Call& op) {
  op.ignore("output_size");  // It only spares Paddle the sum of the counts.
  const Wire x = op.input();
  const int axis = resolve_axis(op.integer("dim axis", 0), x.rank());
  const Wire counts = op.optional_input("RepeatsTensor");
  const Wire count = x.integers({op.integer("Repeats repeats", 1)});
  if (counts) {
    const Wire each = reshape(expand(counts, {size_of(x, axis)}), {size_of(x, axis)});
    return emit(ops::Gather{axis}, {x, run_numbers(each)});
  }
  const Wire copies = expand(unsqueeze(x, {axis + 1}),
                             {sizes_of(x, 0, axis + 1), count, sizes_of(x, axis + 1, x.rank())});
  return merge_axes(copies, axis, axis + 2);
}

// Each row comes from the input that its id names.
Wire multiplex(Call& op) {
  const Wire ids = cast(reshape(op.input("Ids"), {-1}), DType::int64);
  return emit(ops::GatherND{},
              {stack(op.inputs(), 0), stack({ids, count_up_to(size_of(ids, 0))}, 1)});
}

// Follows each beam of a beam search back from its last step, as [steps, batch, beams].
Wire gather_tree(Call& op) {
  const auto build = [](const std::vector<Wire>& in) {
    const Dim& steps = in[0].shape()[0];
    require(steps.is_number() && steps.number() > 0 && steps.number() <= most_beam_steps,
            "it cannot follow beams over ", steps, " steps");
    std::vector<Wire> path(steps.number());
    Wire beams = ops::own_indices(pick(in[0], 0, 0), 1);
    for (std::int64_t step = steps.number(); step-- > 0;) {
      path[step] = emit(ops::GatherElements{1}, {pick(in[0], 0, step), beams});
      beams = emit(ops::GatherElements{1}, {pick(in[1], 0, step), beams});
    }
    return stack(path, 0);
  };
  const Wire ids = oplist::with_rank(op.input("Ids"), 3);
  return oplist::once_known(ids.shape()[0].is_number(), {ids, op.input("Parents")},
                            {ids.dtype(), ids.shape()}, build);
}

Wire gather(Call& op) {
  op.ignore("overwrite");
  Wire index = op.input("Index");
  if (index.rank() == 2) index = squeeze(index, {1});
  return emit(ops::Gather{op.known_integer("Axis dim axis", 0)}, {op.input(), index});
}

Wire gather_nd(Call& op) {
  return emit(ops::GatherND{.wraps_negative = true}, {op.input(), op.input("Index")});
}

Wire masked_select(Call& op) {
  const Wire x = expand(op.input(), {oplist::shape_of(op.input("Mask"))});
  const Wire mask = expand(op.input("Mask"), {oplist::shape_of(x)});
  return emit(ops::GatherND{}, {x, emit(ops::NonZero{}, {mask})});
}

Wire embedding(Call& op) {
  op.ignore(
      "is_sparse sparse is_distributed remote_prefetch trainer_id slot height_sections epmap "
      "table_names grad_inplace entry entry_config table_class");
  Wire ids = op.input("Ids");
  if (op.type() == "lookup_table") ids = squeeze(ids, {-1});
  const Wire rows = emit(ops::Gather{.wraps_negative = false}, {op.input("W"), ids});
  const std::int64_t padding = op.integer("padding_idx", -1);
  if (padding == -1) return rows;
  const Wire is_padding =
      compare(ops::Compare::Relation::equal, ids, ids.scalar(static_cast<double>(padding)));
  return select(unsqueeze(is_padding, {-1}), rows.scalar(0), rows);
}

Wire flip(Call& op) {
  Wire x = op.input();
  for (const std::int64_t axis : op.known_integers("axis dims")) x = reverse(x, axis);
  return x;
}

Wire roll(Call& op) {
  const Wire x = op.input();
  const Wire shifts = op.required_sizes("ShiftsTensor shifts");
  const Axes given = op.integers("axis");
  const Axes axes = given.empty() ? Axes{0} : given;
  Wire y = given.empty() ? reshape(x, {-1}) : x;
  for (std::int64_t index = 0; index < std::ssize(axes); ++index) {
    const std::int64_t axis = axes[index];
    const Wire cut =
        binary(BinaryFunction::floor_modulo, -pick(shifts, 0, index), size_of(y, axis));
    y = concat({slice(y, axis, cut), slice(y, axis, 0, cut)}, axis);
  }
  return reshape(y, {oplist::shape_of(x)});
}

}  // namespace

std::pair<Wire, Wire> slice_bounds(Call& op, Wire x, const ops::Slice& slice, const Axes& dropped) {
  const Wire starts = op.required_sizes("StartsTensor StartsTensorList starts");
  const Wire ends = op.required_sizes("EndsTensor EndsTensorList ends");
  std::vector<Size> stops;
  for (std::int64_t index = 0; index < std::ssize(slice.axes); ++index) {
    Wire end = pick(ends, 0, index);
    if (index < std::ssize(slice.steps) && slice.steps[index] < 0) {
      // Going backwards, Paddle 2 takes -1, and nothing else, to lie before the first element.
      if (!op.is_from_json()) {
        end = where_minus_one(end, ops::Slice::before_first,
                              larger(end, -length_of(x, slice.axes[index])));
      }
    } else if (std::ranges::count(dropped, slice.axes[index]) > 0) {
      // x[-1] is written as the range from -1 to 0.
      end = where_minus_one(pick(starts, 0, index), ops::Slice::past_last, end);
    }
    stops.emplace_back(end);
  }
  return {starts, size_list(x, stops)};
}

Entries indexing_ops() {
  return {
      {"slice strided_slice", slice_op, "Input starts ends strides"},
      {"gather index_select", gather, "X Index axis"},
      {"gather_nd", gather_nd, "X Index"},
      {"masked_select", masked_select, "X Mask", "Y"},
      {"where_index nonzero",
       [](Call& op) { return emit(ops::NonZero{}, {op.input("Condition")}); }, "Condition"},
      {"take_along_axis",
       [](Call& op) {
         return emit(ops::GatherElements{op.integer("Axis axis")},
                     {op.input("Input"), op.input("Index")});
       },
       "Input Index", "Result"},
      {"index_sample",
       [](Call& op) {
         return emit(ops::GatherElements{1}, {op.input(), op.input("Index")});
       },
       "X Index"},
      {"lookup_table lookup_table_v2 embedding", embedding, "Ids W"},
      {"crop crop_tensor", crop, "X shape offsets"},
      {"repeat_interleave repeat_interleave_with_tensor_index", repeat_interleave,
       "X RepeatsTensor"},
      {"multiplex", multiplex, "X Ids"},
      {"gather_tree", gather_tree, "Ids Parents"},
      {"flip reverse", flip, "X axis"},
      {"roll", roll, "X shifts"},
  };
}

}  // namespace netlift::paddle
