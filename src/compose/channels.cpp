#include "compose/channels.h"

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/shapes.h"

namespace netlift {

Axes ChannelLayout::spatial_axes() const {
  return is_channels_last ? axis_range(1, rank - 1) : axis_range(2, rank);
}

Wire ChannelLayout::to_last(Wire x) const {
  return is_channels_last ? with_rank(x, rank) : channels_last(x, rank);
}

Wire ChannelLayout::from_last(Wire x) const {
  return is_channels_last ? x : channels_first(x, rank);
}

Wire per_channel(Wire values, Wire x, bool is_channels_last) {
  values = cast(flatten(values), x.dtype());
  return is_channels_last ? values : align_at_axis(values, x, 1);
}

Wire scale_channels(Wire x, Wire scale, Wire offset, bool is_channels_last) {
  if (scale) x = x * per_channel(scale, x, is_channels_last);
  return offset ? x + per_channel(offset, x, is_channels_last) : x;
}

Wire split_channel_groups(Wire x, std::int64_t groups) {
  require(groups > 0 && may_equal(floor_div(x.shape()[-1], groups) * groups, x.shape()[-1]), "the ",
          x.shape()[-1], " channels cannot form ", groups, " groups");
  const Wire width = size_of(x, -1) / x.integers({groups});
  return reshape(x, {sizes_of(x, 0, x.rank() - 1), groups, width});
}

Wire conv_kernel(Wire weights) {
  Axes order = axis_range(2, weights.rank());
  order.insert(order.end(), {1, 0});
  return transpose(weights, order);
}

Wire transposed_conv_kernel(Wire weights, std::int64_t groups) {
  const int rank = weights.rank();
  require(rank >= 3, "a filter needs three axes or more, not ", weights.shape());
  const Wire grouped = reshape(weights, {groups, -1, sizes_of(weights, 1, rank)});
  Axes order = axis_range(3, rank + 1);
  order.insert(order.end(), {1, 0, 2});
  return merge_axes(transpose(grouped, order), rank - 1, rank + 1);
}

}  // namespace netlift
