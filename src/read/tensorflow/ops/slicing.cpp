// Ops that slice, join, pad and reorder.

#include <algorithm>
#include <utility>

#include "compose/indexing.h"
#include "compose/sequences.h"
#include "compose/space_to_batch.h"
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

Wire strided_slice_of(NodeContext& node, Wire x) {
  // These are marked now, because the masks may leave the begin and end operands unused.
  node.ignore_operands(1, 3);
  const Axes steps = node.constant_integers(3, "strides");
  require(steps.size() <= 2 * Tensor::max_rank, "it has ", steps.size(), " subscripts");
  const auto mask = [&](std::string_view name) {
    return [bits = node.integer(name, 0)](std::int64_t at) { return (bits >> at & 1) != 0; };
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
      subscripts.emplace_back(Pick{size_at(node[1], at)});
    } else {
      Span span{.step = steps[at]};
      if (!is_open_begin(at)) span.begin = size_at(node[1], at);
      if (!is_open_end(at)) span.end = size_at(node[2], at);
      subscripts.emplace_back(span);
    }
  }
  return index(x, subscripts);
}

// x with `values` written into the slice that `cut` takes. Applying `cut` to a tensor of flat
// indices tells which elements those are.
template <class Cut>
Wire with_slice_replaced(Wire x, Wire values, Cut cut) {
  const Wire flat = reshape(x, {-1});
  const Wire indices = cut(reshape(arange(length_of(flat, 0)), {shape_of(x)}));
  return reshape(scatter_rows(Update::replace, flat, indices, expand(values, {shape_of(indices)})),
                 {shape_of(x)});
}

Wire read_strided_slice_update(NodeContext& node) {
  return with_slice_replaced(node[0], node[4], [&](Wire x) { return strided_slice_of(node, x); });
}

// As in XLA's DynamicSlice, a block that would extend past the end is shifted back until it fits.
Wire clamped_block(Wire x, Wire begins, Wire sizes) {
  sizes = int64(sizes);
  begins = clamp(int64(begins), sizes.scalar(0), shape_of(x) - sizes);
  for (int axis = 0; axis < rank_of(x); ++axis) {
    x = take_nonnegative(x, arange(pick(sizes, 0, axis)) + pick(begins, 0, axis), axis);
  }
  return x;
}

Wire read_dynamic_update_slice(NodeContext& node) {
  return with_slice_replaced(node[0], node[1],
                             [&](Wire x) { return clamped_block(x, node[2], shape_of(node[1])); });
}

// A size of -1 takes the rest of its axis.
Wire read_slice(NodeContext& node) {
  const Wire begins = node[1];
  const Wire sizes = node[2];
  const Wire listed = begins.shape().is_fixed() ? begins : sizes;
  const std::int64_t rank =
      listed.shape().is_fixed() ? listed.shape().size().number() : rank_of(node[0]);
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
      span.end = select(size < 0, length_of(node[0], axis), begin + size);
    }
    spans.emplace_back(span);
  }
  return index(node[0], spans);
}

EdgeValues read_split(NodeContext& node) {
  const int count = node.count("num_split");
  const std::int64_t axis = node.constant_integer(0, "axis");
  const Wire total = size_of(node[1], axis);
  const Wire size = total / count;
  const Wire x = with_check(node[1], equal(size * count, total),
                            text("its axis does not divide into ", count, " equal parts"));
  EdgeValues parts;
  for (int part = 0; part < count; ++part)
    parts.emplace_back(slice(x, axis, size * part, size * (part + 1)));
  return parts;
}

// One size may be -1, which takes the remainder.
EdgeValues read_split_v(NodeContext& node) {
  const int count = node.count("num_split");
  const std::int64_t axis = node.constant_integer(2, "axis");
  Wire sizes = int64(node[1]);
  const std::optional<Axes> known = sizes.fact().integers();
  if (!known || std::ranges::count(*known, -1) > 0) {
    const Wire rest = length_of(node[0], axis) - sum(sizes, {0}) - 1;
    sizes = select(sizes < 0, rest, sizes);
  }
  const Wire ends = cumulative_sum(sizes, 0);
  const Wire x = with_check(node[0], equal(pick(ends, 0, -1), length_of(node[0], axis)),
                            "its sizes do not add up to that of the axis");
  EdgeValues parts;
  for (int part = 0; part < count; ++part) {
    parts.emplace_back(
        slice(x, axis, part == 0 ? Size(0) : size_at(ends, part - 1), size_at(ends, part)));
  }
  return parts;
}

EdgeValues read_unpack(NodeContext& node) {
  const int count = node.count("num");
  const std::int64_t axis = node.integer("axis", 0);
  const Wire x = with_check(node[0], equal(length_of(node[0], axis), count),
                            text("its axis does not have ", count, " elements"));
  EdgeValues parts;
  for (int part = 0; part < count; ++part) parts.emplace_back(pick(x, axis, part));
  return parts;
}

Wire read_concat_v2(NodeContext& node) {
  return concat(node.wires(0, node.size() - 1), node.constant_integer(node.size() - 1, "axis"));
}

Wire read_parallel_concat(NodeContext& node) {
  // This attribute only repeats the result's shape.
  node.ignore("shape");
  return concat(node.wires(0, node.size()), 0);
}

Wire read_pad(NodeContext& node) {
  return emit(ops::Pad{}, node.wires(0, node.def.op == "Pad" ? 2 : 3));
}

Wire read_reverse_v2(NodeContext& node) {
  Wire x = node[0];
  for (const std::int64_t axis : node.constant_integers(1, "axes")) x = reverse(x, axis);
  return x;
}

Wire read_reverse(NodeContext& node) {
  const std::optional<Axes> flags = int64(node[1]).fact().integers();
  if (!flags) fail("the axes must be constant");
  Wire x = node[0];
  for (std::int64_t axis = 0; axis < std::ssize(*flags); ++axis) {
    if ((*flags)[axis] != 0) x = reverse(x, axis);
  }
  return x;
}

Wire read_reverse_sequence(NodeContext& node) {
  return reverse_sequences(ranked(node[0]), node[1], node.integer("seq_dim"),
                           node.integer("batch_dim", 0));
}

Wire read_roll(NodeContext& node) {
  Wire x = node[0];
  const Wire shifts = int64(reshape(node[1], {-1}));
  const Axes axes = node.constant_integers(2, "axes");
  for (std::int64_t at = 0; at < std::ssize(axes); ++at) {
    const Wire length = length_of(x, axes[at]);
    x = take_nonnegative(
        x, binary(BinaryFunction::floor_modulo, arange(length) - pick(shifts, 0, at), length),
        axes[at]);
  }
  return x;
}

Wire read_invert_permutation(NodeContext& node) {
  const Wire order = with_rank(node[0], 1);
  return cast(emit_all(ops::TopK{0, false}, {order, size_of(order, 0)})[1], order.dtype());
}

Axes checked_blocks(NodeContext& node) {
  Axes blocks = node.def.op.ends_with("ND") ? node.constant_integers(1, "blocks")
                                            : Axes(2, node.count("block_size"));
  require(std::ranges::all_of(
              blocks, [](std::int64_t block) { return block >= 1 && block <= max_ports; }) &&
              std::ssize(blocks) < rank_of(node[0]),
          "the blocks ", blocks, " do not suit the shape ", node[0].shape());
  return blocks;
}

Wire read_space_to_batch(NodeContext& node) {
  return space_to_batch(node[0], checked_blocks(node), node[node.size() - 1]);
}

Wire read_batch_to_space(NodeContext& node) {
  return batch_to_space(node[0], checked_blocks(node), node[node.size() - 1]);
}

}  // namespace

Family slicing_ops() {
  return {
      {"BatchToSpace BatchToSpaceND", read_batch_to_space},
      {"Concat",
       +[](NodeContext& c) { return concat(c.wires(1, c.size()), c.constant_integer(0, "axis")); }},
      {"ConcatV2", read_concat_v2},
      {"InvertPermutation", read_invert_permutation},
      {"MirrorPad", +[](NodeContext& c) { return mirror_padded(c, c[0], c[1]); }},
      {"Pack", +[](NodeContext& c) { return stack(c.wires(0, c.size()), c.integer("axis", 0)); }},
      {"Pad PadV2", read_pad},
      {"ParallelConcat", read_parallel_concat},
      {"ResourceStridedSliceAssign StridedSliceAssign",
       assign_to_variable<read_strided_slice_update>},
      {"Reverse", read_reverse},
      {"ReverseSequence", read_reverse_sequence},
      {"ReverseV2", read_reverse_v2},
      {"Roll", read_roll},
      {"Slice", read_slice},
      {"SpaceToBatch SpaceToBatchND", read_space_to_batch},
      {"Split", read_split},
      {"SplitV", read_split_v},
      {"StridedSlice", +[](NodeContext& c) { return strided_slice_of(c, c[0]); }},
      {"TensorStridedSliceUpdate", read_strided_slice_update},
      {"Tile",
       +[](NodeContext& c) {
         return emit(ops::Tile{}, {c[0], c[1]});
       }},
      {"Transpose",
       +[](NodeContext& c) {
         return transpose(c[0], c.constant_integers(1, "order of the axes"));
       }},
      {"Unpack", read_unpack},
      {"XlaDynamicSlice", +[](NodeContext& c) { return clamped_block(c[0], c[1], c[2]); }},
      {"XlaDynamicUpdateSlice", read_dynamic_update_slice},
  };
}

}  // namespace netlift::tensorflow
