#pragma once

#include <cstdint>
#include <vector>

#include "compose/channels.h"
#include "compose/wire.h"

namespace netlift {

/// What a batch normalisation has learned. `scale` and `offset` may be absent.
struct BatchStatistics {
  Wire scale;
  Wire offset;
  Wire mean;
  Wire variance;
  double epsilon;
};

/// Batch normalisation at inference, for statistics that already broadcast against x. It is spelled
/// as x * a + b with constant a and b, which the passes fold into a convolution before it.
Wire batch_norm(Wire x, const BatchStatistics& statistics);
/// The same, for statistics that are lists with one value for each channel.
Wire batch_norm(Wire x, const BatchStatistics& statistics, bool is_channels_last);

/// Normalises each group of neighbouring channels of each image, with no scale or offset.
Wire group_norm(Wire x, const ChannelLayout& layout, std::int64_t groups, double epsilon);

/// For each element, the mean of the `size` elements around it on the last axis, with zeros beyond
/// the ends. An even window reaches one further forward than back.
Wire neighbour_mean(Wire x, std::int64_t size);

/// Local response normalisation: x * (bias + scale * s)^-power, where s sums the squares of the
/// `size` channels around each element.
struct LocalResponse {
  std::int64_t size;
  double bias;
  double scale;
  double power;
};
/// Returns the result, and the base that was raised to the power. The size must be odd.
std::vector<Wire> local_response_norm(Wire x, const ChannelLayout& layout,
                                      const LocalResponse& response);

}  // namespace netlift
