// Ops that slice, join, pad and reorder.

#include <algorithm>

#include "compose/indexing.h"
#include "compose/sequences.h"
#include "compose/shuffle.h"
#include "compose/split.h"
#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/scatter.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire strided_slice_of(NodeContext& node, Wire x) {
  node.ignore(strided_slice_masks);
  return strided_slice(x, node[1], node[2], node.constant_integers(3, "strides"),
                       [&](std::string_view mask) { return node.integer(mask, 0); });
}

// Taking the same slice of a tensor of flat indices tells which elements are written.
Wire read_strided_slice_update(NodeContext& node) {
  const Wire sizes = shape_of(node[0]);
  const Wire flat = flatten(node[0]);
  const Wire indices = strided_slice_of(node, reshape(arange(length_of(flat, 0)), {sizes}));
  return reshape(scatter_rows(Update::replace, flat, indices, broadcast_like(node[4], indices)),
                 {sizes});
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

Wire read_slice(NodeContext& node) {
  const Shape& listed = node[1].shape().is_fixed() ? node[1].shape() : node[2].shape();
  return slice_by_sizes(node[0], node[1], node[2],
                        listed.is_fixed() ? listed.size().number() : rank_of(node[0]));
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
  const std::vector<Wire> parts =
      split(node[0], node.constant_integer(2, "axis"), int64(node[1]), node.count("num_split"));
  return {parts.begin(), parts.end()};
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
  return roll(node[0], node.constant_integers(2, "axes"), flatten(node[1]));
}

Wire read_invert_permutation(NodeContext& node) {
  return cast(argsort(with_rank(node[0], 1), 0), node[0].dtype());
}

template <Wire (*rearrange)(Wire, const Axes& blocks, Wire amounts)>
Wire read_batch_blocks(NodeContext& node) {
  const Axes blocks = node.def.op.ends_with("ND") ? node.constant_integers(1, "blocks")
                                                  : Axes(2, node.count("block_size"));
  require(std::ranges::all_of(
              blocks, [](std::int64_t block) { return block >= 1 && block <= max_ports; }) &&
              std::ssize(blocks) < rank_of(node[0]),
          "the blocks ", blocks, " do not suit the shape ", node[0].shape());
  return rearrange(node[0], blocks, node[node.size() - 1]);
}

}  // namespace

Family slicing_ops() {
  return {
      {"BatchToSpace BatchToSpaceND", read_batch_blocks<batch_to_space>},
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
      {"ReverseV2", +[](NodeContext& c) { return flip(c[0], c.constant_integers(1, "axes")); }},
      {"Roll", read_roll},
      {"Slice", read_slice},
      {"SpaceToBatch SpaceToBatchND", read_batch_blocks<space_to_batch>},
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
      {"XlaDynamicUpdateSlice", +[](NodeContext& c) { return with_block(c[0], c[1], c[2]); }},
  };
}

}  // namespace netlift::tensorflow
