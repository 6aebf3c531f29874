#include "compose/shuffle.h"

#include "compose/channels.h"
#include "compose/math.h"
#include "compose/shapes.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// Extends the paddings or crops of the blocked axes with zeros for the other axes.
Wire for_all_axes(Wire amounts, int rank, int blocks) {
  const Wire none = amounts.constant(Tensor(DType::int64, {rank, 2}));
  return concat({slice(none, 0, 0, 1), int64(amounts), slice(none, 0, blocks + 1)}, 0);
}

}  // namespace

Wire depth_to_space(Wire x, std::int64_t block, BlockOrder order) {
  const Wire side = x.integers({block});
  const Wire channels = size_of(x, 3) / (side * side);
  const Wire blocks =
      order == BlockOrder::channel_last
          ? transpose(reshape(x, {sizes_of(x, 0, 3), block, block, channels}), {0, 1, 3, 2, 4, 5})
          : transpose(reshape(x, {sizes_of(x, 0, 3), channels, block, block}), {0, 1, 4, 2, 5, 3});
  return reshape(blocks, {size_of(x, 0), size_of(x, 1) * side, size_of(x, 2) * side, channels});
}

Wire space_to_depth(Wire x, std::int64_t block, BlockOrder order) {
  const Wire side = x.integers({block});
  const Wire blocks = reshape(
      x, {size_of(x, 0), size_of(x, 1) / side, block, size_of(x, 2) / side, block, size_of(x, 3)});
  const Axes axes =
      order == BlockOrder::channel_last ? Axes{0, 1, 3, 2, 4, 5} : Axes{0, 1, 3, 5, 2, 4};
  return merge_axes(transpose(blocks, axes), 3, 6);
}

Wire shuffle_channels(Wire x, std::int64_t groups) {
  return reshape(matrix_transpose(split_channel_groups(x, groups)), {shape_of(x)});
}

Wire space_to_batch(Wire x, const Axes& blocks, Wire paddings) {
  const int count = static_cast<int>(blocks.size());
  const int rank = x.rank();
  x = emit(ops::Pad{}, {x, for_all_axes(paddings, rank, count)});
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

Wire batch_to_space(Wire x, const Axes& blocks, Wire crops) {
  const int count = static_cast<int>(blocks.size());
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
  crops = for_all_axes(crops, x.rank(), count);
  return emit(ops::Pad{}, {reshape(transpose(reshape(x, parts), order), result), -crops});
}

}  // namespace netlift
