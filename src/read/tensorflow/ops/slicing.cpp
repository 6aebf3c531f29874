// Ops that slice, join, pad and reorder.

#include <algorithm>
#include <utility>

#include "compose/indexing.h"
#include "ops/repeat.h"
#include "ops/top_k.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/scatter.h"
#include "read/tensorflow/ops/table.h"
#include "tensor/extents.h"

namespace netlift::tensorflow {
namespace {

// One element of a list of sizes, as a number if it is known.
Size size_at(Wire sizes, std::int64_t index) {
  const auto& elements = sizes.fact().elements;
  if (elements && index < std::ssize(*elements) && (*elements)[index].is_number()) {
    return (*elements)[index].number();
  }
  return pick(sizes, 0, index);
}

Wire strided_slice_of(Call& call, Wire x) {
  call.ignore_operands(1, 3);  // The masks may leave the beginnings and the ends unused.
  const Axes steps = call.known(3, "strides");
  require(steps.size() <= 2 * Tensor::max_rank, "it has ", steps.size(), " subscripts");
  const auto mask = [&](std::string_view name) {
    return [bits = call.integer(name, 0)](std::int64_t at) { return (bits >> at & 1) != 0; };
  };
  const auto is_open_begin = mask("begin_mask");
  const auto is_open_end = mask("end_mask");
  const auto is_ellipsis = mask("ellipsis_mask");
  const auto is_new = mask("new_axis_mask");
  const auto is_picked = mask("shrink_axis_mask");
  std::vector<Subscript> subscripts;
  for (std::int64_t at = 0; at < std::ssize(steps); ++at) {
    if (is_ellipsis(at)) {
      subscripts.emplace_back(Ellipsis{});
    } else if (is_new(at)) {
      subscripts.emplace_back(NewAxis{});
    } else if (is_picked(at)) {
      subscripts.emplace_back(Pick{size_at(call[1], at)});
    } else {
      Span span{.step = steps[at]};
      if (!is_open_begin(at)) span.begin = size_at(call[1], at);
      if (!is_open_end(at)) span.end = size_at(call[2], at);
      subscripts.emplace_back(span);
    }
  }
  return index(x, subscripts);
}

// x with `values` in the part that `cut` takes. Cutting the elements' own numbers finds that part.
template <class Cut>
Wire with_part(Wire x, Wire values, Cut cut) {
  const Wire flat = reshape(x, {-1});
  const Wire places = cut(reshape(count_to(length_of(flat, 0)), {shape_of(x)}));
  return reshape(scatter_rows(Update::replace, flat, places, expand(values, {shape_of(places)})),
                 {shape_of(x)});
}

Wire strided_update(Call& call) {
  return with_part(call[0], call[4], [&](Wire x) { return strided_slice_of(call, x); });
}

// XLA moves a block that would stick out until it fits.
Wire clamped_block(Wire x, Wire begins, Wire sizes) {
  sizes = int64(sizes);
  begins = clamp(int64(begins), sizes.scalar(0), shape_of(x) - sizes);
  for (int axis = 0; axis < rank_of(x); ++axis) {
    x = take(x, count_to(pick(sizes, 0, axis)) + pick(begins, 0, axis), axis);
  }
  return x;
}

Wire update_block(Call& call) {
  return with_part(call[0], call[1],
                   [&](Wire x) { return clamped_block(x, call[2], shape_of(call[1])); });
}

// A size of -1 takes the rest of its axis.
Wire slice_by_size(Call& call) {
  const Wire begins = call[1];
  const Wire sizes = call[2];
  const Wire listed = begins.shape().is_fixed() ? begins : sizes;
  const std::int64_t rank =
      listed.shape().is_fixed() ? listed.shape().size().number() : rank_of(call[0]);
  require(std::cmp_less_equal(rank, Tensor::max_rank), "it has ", rank, " beginnings");
  std::vector<Subscript> spans;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const Wire begin = int64(pick(begins, 0, axis));
    const Wire size = int64(pick(sizes, 0, axis));
    const Dim known = size.shape().is_fixed() ? size.fact().dims()[0] : Dim::unknown();
    Span span;
    if (begin.fact().scalar() != 0) span.begin = begin;
    if (known.is_never_negative()) {
      span.end = begin + size;
    } else if (known != -1) {
      span.end = select(compare(Relation::less, size, 0), length_of(call[0], axis), begin + size);
    }
    spans.emplace_back(span);
  }
  return index(call[0], spans);
}

Items split_evenly(Call& call) {
  const int count = call.count("num_split");
  const std::int64_t axis = call.known_number(0, "axis");
  const Wire total = size_of(call[1], axis);
  const Wire size = total / count;
  const Wire x = provided(call[1], compare(Relation::equal, size * count, total),
                          text("its axis does not divide into ", count, " equal parts"));
  Items parts;
  for (int part = 0; part < count; ++part)
    parts.emplace_back(slice(x, axis, size * part, size * (part + 1)));
  return parts;
}

// One size may be -1, for what the others leave.
Items split_by_sizes(Call& call) {
  const int count = call.count("num_split");
  const std::int64_t axis = call.known_number(2, "axis");
  Wire sizes = int64(call[1]);
  const std::optional<Axes> known = sizes.fact().integers();
  if (!known || std::ranges::count(*known, -1) > 0) {
    const Wire rest = length_of(call[0], axis) - reduce(Reduction::sum, sizes, {0}) - 1;
    sizes = select(compare(Relation::less, sizes, 0), rest, sizes);
  }
  const Wire ends = emit(ops::Accumulate{ops::Accumulate::Kind::sum, 0}, {sizes});
  const Wire x =
      provided(call[0], compare(Relation::equal, pick(ends, 0, -1), length_of(call[0], axis)),
               "its sizes do not add up to that of the axis");
  Items parts;
  for (int part = 0; part < count; ++part) {
    parts.emplace_back(
        slice(x, axis, part == 0 ? Size(0) : size_at(ends, part - 1), size_at(ends, part)));
  }
  return parts;
}

Items unpack(Call& call) {
  const int count = call.count("num");
  const std::int64_t axis = call.integer("axis", 0);
  const Wire x = provided(call[0], compare(Relation::equal, length_of(call[0], axis), count),
                          text("its axis does not have ", count, " elements"));
  Items parts;
  for (int part = 0; part < count; ++part) parts.emplace_back(pick(x, axis, part));
  return parts;
}

Wire join_axis_last(Call& call) {
  return concat(call.wires(0, call.size() - 1), call.known_number(call.size() - 1, "axis"));
}

Wire join_rows(Call& call) {
  call.ignore({"shape"});  // That of the result.
  return concat(call.wires(0, call.size()), 0);
}

Wire pad_with_value(Call& call) {
  return emit(ops::Pad{}, call.wires(0, call.node.op == "Pad" ? 2 : 3));
}

Wire reverse_axes(Call& call) {
  Wire x = call[0];
  for (const std::int64_t axis : call.known(1, "axes")) x = reverse(x, axis);
  return x;
}

Wire reverse_flagged(Call& call) {
  const std::optional<Axes> flags = int64(call[1]).fact().integers();
  if (!flags) fail("the axes must be constant");
  Wire x = call[0];
  for (std::int64_t axis = 0; axis < std::ssize(*flags); ++axis) {
    if ((*flags)[axis] != 0) x = reverse(x, axis);
  }
  return x;
}

Wire reverse_sequences(Call& call) {
  const int rank = rank_of(call[0]);
  const int batch = resolve_axis(call.integer("batch_dim", 0), rank);
  const int time = resolve_axis(call.integer("seq_dim"), rank);
  require(batch != time, "its two axes are the same");
  const int moved_time = time < batch ? time + 1 : time;
  const Wire x = move_axis(call[0], batch, 0);
  const Wire steps = count_to(length_of(x, moved_time));
  const Wire lengths = unsqueeze(int64(call[1]), {1});
  const Wire sources = select(compare(Relation::less, steps, lengths), lengths - 1 - steps, steps);
  return move_axis(take(x, sources, moved_time, 1), 0, batch);
}

Wire roll(Call& call) {
  Wire x = call[0];
  const Wire shifts = int64(reshape(call[1], {-1}));
  const Axes axes = call.known(2, "axes");
  for (std::int64_t at = 0; at < std::ssize(axes); ++at) {
    const Wire length = length_of(x, axes[at]);
    x = take(x,
             binary(BinaryFunction::floor_modulo, count_to(length) - pick(shifts, 0, at), length),
             axes[at]);
  }
  return x;
}

Wire invert_permutation(Call& call) {
  const Wire order = with_rank(call[0], 1);
  return cast(emit_all(ops::TopK{0, false}, {order, size_of(order, 0)})[1], order.dtype());
}

Axes checked_blocks(Call& call) {
  Axes blocks =
      call.node.op.ends_with("ND") ? call.known(1, "blocks") : Axes(2, call.count("block_size"));
  require(std::ranges::all_of(
              blocks, [](std::int64_t block) { return block >= 1 && block <= most_ports; }) &&
              std::ssize(blocks) < rank_of(call[0]),
          "the blocks ", blocks, " do not suit the shape ", call[0].shape());
  return blocks;
}

// Amounts for the axes that have blocks, as amounts for all axes.
Wire for_all_axes(Wire amounts, int rank, int blocks) {
  const Wire none = amounts.constant(Tensor(DType::int64, {rank, 2}));
  return concat({slice(none, 0, 0, 1), int64(amounts), slice(none, 0, blocks + 1)}, 0);
}

Wire space_to_batch(Call& call) {
  const Axes blocks = checked_blocks(call);
  const int count = static_cast<int>(blocks.size());
  const int rank = call[0].rank();
  const Wire x = emit(ops::Pad{}, {call[0], for_all_axes(call[call.size() - 1], rank, count)});
  std::vector<Size> parts{size_of(x, 0)};
  std::vector<Size> result{size_of(x, 0) * static_cast<double>(product(blocks))};
  for (int axis = 0; axis < count; ++axis) {
    const Wire size =
        binary(BinaryFunction::floor_divide, size_of(x, axis + 1), x.integers({blocks[axis]}));
    parts.insert(parts.end(), {size, blocks[axis]});
    result.emplace_back(size);
  }
  parts.emplace_back(sizes_of(x, count + 1, rank));
  result.push_back(parts.back());
  Axes order;
  for (int axis = 0; axis < count; ++axis) order.push_back(2 * axis + 2);
  order.push_back(0);
  for (int axis = 0; axis < count; ++axis) order.push_back(2 * axis + 1);
  for (int axis = 2 * count + 1; axis < rank + count; ++axis) order.push_back(axis);
  return reshape(transpose(reshape(x, parts), order), result);
}

Wire batch_to_space(Call& call) {
  const Axes blocks = checked_blocks(call);
  const int count = static_cast<int>(blocks.size());
  const Wire x = call[0];
  const Wire rows = size_of(x, 0) / static_cast<double>(product(blocks));
  std::vector<Size> parts(blocks.begin(), blocks.end());
  parts.insert(parts.end(), {rows, sizes_of(x, 1, x.rank())});
  std::vector<Size> result{rows};
  Axes order{count};
  for (int axis = 0; axis < count; ++axis) {
    result.emplace_back(size_of(x, axis + 1) * static_cast<double>(blocks[axis]));
    order.insert(order.end(), {count + 1 + axis, axis});
  }
  result.emplace_back(sizes_of(x, count + 1, x.rank()));
  for (int axis = 2 * count + 1; axis < x.rank() + count; ++axis) order.push_back(axis);
  const Wire crops = for_all_axes(call[call.size() - 1], x.rank(), count);
  return emit(ops::Pad{}, {reshape(transpose(reshape(x, parts), order), result), -crops});
}

}  // namespace

Table movement_ops() {
  return {
      {"BatchToSpace", batch_to_space},
      {"BatchToSpaceND", batch_to_space},
      {"Concat", +[](Call& c) { return concat(c.wires(1, c.size()), c.known_number(0, "axis")); }},
      {"ConcatV2", join_axis_last},
      {"InvertPermutation", invert_permutation},
      {"MirrorPad", +[](Call& c) { return mirror_padded(c, c[0], c[1]); }},
      {"Pack", +[](Call& c) { return stack(c.wires(0, c.size()), c.integer("axis", 0)); }},
      {"Pad", pad_with_value},
      {"PadV2", pad_with_value},
      {"ParallelConcat", join_rows},
      {"ResourceStridedSliceAssign", written_back<strided_update>},
      {"Reverse", reverse_flagged},
      {"ReverseSequence", reverse_sequences},
      {"ReverseV2", reverse_axes},
      {"Roll", roll},
      {"Slice", slice_by_size},
      {"SpaceToBatch", space_to_batch},
      {"SpaceToBatchND", space_to_batch},
      {"Split", split_evenly},
      {"SplitV", split_by_sizes},
      {"StridedSlice", +[](Call& c) { return strided_slice_of(c, c[0]); }},
      {"StridedSliceAssign", written_back<strided_update>},
      {"TensorStridedSliceUpdate", strided_update},
      {"Tile",
       +[](Call& c) {
         return emit(ops::Tile{}, {c[0], c[1]});
       }},
      {"Transpose", +[](Call& c) { return transpose(c[0], c.known(1, "order of the axes")); }},
      {"Unpack", unpack},
      {"XlaDynamicSlice", +[](Call& c) { return clamped_block(c[0], c[1], c[2]); }},
      {"XlaDynamicUpdateSlice", update_block},
  };
}

}  // namespace netlift::tensorflow
