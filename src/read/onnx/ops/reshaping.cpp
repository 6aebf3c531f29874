#include <algorithm>

#include "compose/shapes.h"
#include "compose/shuffle.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "read/onnx/ops/common.h"
#include "read/onnx/ops/split.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

Wire read_reshape(NodeContext& node) {
  const std::optional<Axes> sizes = node[1].fact().integers();
  const bool may_have_zero = !sizes || std::ranges::count(*sizes, 0) > 0;
  return emit(ops::Reshape{!node.flag("allowzero") && may_have_zero}, {node[0], node[1]});
}

template <class Repeat>
Wire read_repetition(NodeContext& node) {
  return emit(Repeat{}, {node[0], node[1]});
}

Wire read_flatten(NodeContext& node) {
  node.declare_outputs({{node[0].dtype(), Shape::unknown(2)}});
  return as_matrix(node[0], node.integer("axis", 1));
}

Wire read_squeeze(NodeContext& node) {
  const Wire x = node[0];
  const Wire given = node.attribute_or_input("axes", 1, 13);
  // ONNX Runtime takes an empty list as none.
  Axes axes = given ? known_integers(given) : Axes();
  if (!axes.empty()) return squeeze(x, axes);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (known_size(x.shape()[axis]) == 1) axes.push_back(axis);
  }
  return squeeze(x, axes);
}

Wire read_unsqueeze(NodeContext& node) {
  const Wire axes = node.attribute_or_input("axes", 1, 13);
  require(bool(axes), "the axes are missing");
  return unsqueeze(node[0], known_integers(axes));
}

Wire read_transpose(NodeContext& node) {
  if (node.has("perm")) return transpose(node[0], node.integers("perm"));
  Axes order = axis_range(0, node[0].rank());
  std::ranges::reverse(order);
  return transpose(node[0], order);
}

// The sizes of Split's parts. If none are given the parts are equal, though from opset 18 the last
// may be shorter.
Wire split_sizes(NodeContext& node, Wire length) {
  const std::int64_t count = node.output_count();
  require(count > 0 && node.integer("num_outputs", count) == count, "num_outputs must be ", count);
  const Wire given = node.attribute_or_input("split", 1, 13);
  if (given && known_size(given.shape().size()) > 0) return reshape(given, {-1});
  const Wire others = length.integers({count - 1});
  const Wire each = (length + others) / (others + 1);
  return concat({expand(each, {others}), node.opset() >= 18 ? length - others * each : each}, 0);
}

Operands read_split(NodeContext& node) {
  const std::int64_t axis = node.integer("axis", 0);
  const std::int64_t count = node.output_count();
  node.declare_outputs(
      std::vector(count, Fact{node[0].dtype(), node[0].shape().with(axis, Dim::unknown())}));
  const Wire sizes = split_sizes(node, size_of(node[0], axis));
  require(sizes.shape()[0] == count, "cannot split ", node[0].shape(), " into ", count,
          " parts of ", sizes.fact().dims());
  const std::vector<Wire> parts = split_by_sizes(node[0], axis, sizes);
  return {parts.begin(), parts.end()};
}

// DepthToSpace and SpaceToDepth.
template <Wire (*rearrange)(Wire, std::int64_t block, BlockOrder)>
Wire read_block_rearrangement(NodeContext& node) {
  const std::int64_t block = node.integer("blocksize");
  require(block > 0 && node[0].rank() == 4, "blocks of ", block, " do not suit ", node[0].shape());
  const auto order = node.choice<BlockOrder>(
      "mode", {{"DCR", BlockOrder::channel_last}, {"CRD", BlockOrder::channel_first}});
  return channels_first(rearrange(channels_last(node[0], 4), block, order), 4);
}

// Converts ONNX's pads, which list the amounts before each of `axes` and then those after, to the
// [rank, 2] table of ops::Pad.
Wire padding_table(Wire amounts, const Axes& axes, int rank) {
  const Wire rows = transpose(reshape(int64(amounts), {2, std::ssize(axes)}), {1, 0});
  if (axes == axis_range(0, rank)) return rows;
  std::vector<Wire> table(rank, amounts.integers({0, 0}));
  for (int index = 0; index < std::ssize(axes); ++index) {
    table[resolve_axis(axes[index], rank)] = pick(rows, 0, index);
  }
  return stack(table, 0);
}

Wire read_pad(NodeContext& node) {
  using enum ops::Pad::Mode;
  const Wire x = node[0];
  node.declare_outputs({{x.dtype(), Shape::unknown(x.rank())}});
  const auto mode = node.choice<ops::Pad::Mode>(
      "mode", {{"constant", constant}, {"reflect", reflect}, {"edge", edge}, {"wrap", wrap}});
  const Wire amounts = node.attribute_or_input("pads", 1, 11);
  require(bool(amounts), "the pads are missing");
  const Wire fill = node.opset() < 11 ? x.scalar(node.number("value", 0)) : node.optional(2);
  const Axes axes = node.optional(3) ? known_integers(node[3]) : axis_range(0, x.rank());
  const Wire table = padding_table(amounts, axes, x.rank());
  if (mode == constant || is_at_least(table, 0)) return emit(ops::Pad{mode}, {x, table, fill});
  // Negative amounts crop. That is done first, so that the cropped elements are not reflected or
  // repeated.
  const Wire kept = emit(ops::Pad{}, {x, minimum(table, 0)});
  return emit(ops::Pad{mode}, {kept, maximum(table, 0)});
}

Wire read_center_crop_pad(NodeContext& node) {
  const Wire x = node[0];
  const Axes axes = node.has("axes") ? node.integers("axes") : axis_range(0, x.rank());
  std::vector<Size> sizes;
  for (const std::int64_t axis : axes) sizes.emplace_back(size_of(x, axis));
  const Wire added = int64(node[1]) - size_list(x, sizes);
  const Wire before = added / 2;
  return emit(ops::Pad{}, {x, padding_table(concat({before, added - before}, 0), axes, x.rank())});
}

}  // namespace

Family reshaping_ops() {
  return {
      {"CenterCropPad", read_center_crop_pad},
      {"Concat", +[](NodeContext& node) { return concat(node.inputs(), node.integer("axis")); }},
      {"DepthToSpace", read_block_rearrangement<depth_to_space>},
      {"Expand", read_repetition<ops::Expand>},
      {"Flatten", read_flatten},
      {"Pad", read_pad},
      {"Reshape", read_reshape},
      {"SpaceToDepth", read_block_rearrangement<space_to_depth>},
      {"Split", read_split},
      {"Squeeze", read_squeeze},
      {"Tile", read_repetition<ops::Tile>},
      {"Transpose", read_transpose},
      {"Unsqueeze", read_unsqueeze},
  };
}

}  // namespace netlift::onnx
