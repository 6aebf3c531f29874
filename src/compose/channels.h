#pragma once

#include <cstdint>

#include "compose/wire.h"

// The graph's convolutions and poolings take images as [batch, spatial..., channels] and kernels as
// [size..., channels / groups, filters]. These recipes convert from the other layouts.

namespace netlift {

/// Where a batch of images with `rank` axes has its channels: second (NCHW) or last (NHWC).
struct ChannelLayout {
  bool is_channels_last;
  int rank;

  int channel_axis() const { return is_channels_last ? rank - 1 : 1; }
  Axes spatial_axes() const;
  /// From this layout to channels-last, and back. The rank of x may be unknown.
  Wire to_last(Wire x) const;
  Wire from_last(Wire x) const;
};

/// One value for each channel of x, in x's dtype and in a shape that broadcasts against it.
Wire per_channel(Wire values, Wire x, bool is_channels_last);
/// x * scale + offset, with one value of each for each channel. Either may be absent.
Wire scale_channels(Wire x, Wire scale, Wire offset, bool is_channels_last);
/// Splits the last axis into [groups, channels / groups].
Wire split_channel_groups(Wire x, std::int64_t groups);

/// From [filters, channels / groups, size...] to a Conv's kernel.
Wire conv_kernel(Wire weights);
/// From [channels, filters / groups, size...] to a ConvTranspose's kernel.
Wire transposed_conv_kernel(Wire weights, std::int64_t groups);

}  // namespace netlift
