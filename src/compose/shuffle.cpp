#include "compose/shuffle.h"

#include "compose/channels.h"
#include "compose/shapes.h"

namespace netlift {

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

}  // namespace netlift
