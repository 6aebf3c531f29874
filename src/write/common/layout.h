#pragma once

#include "compose/wire.h"

namespace netlift::write {

/// A Conv, ConvTranspose or Pool whose image is [batch, channels, spatial...], as both targets have
/// it. netlift's own operators are channels-last. The other inputs are as `op` takes them.
struct ChannelsFirst {
  static constexpr std::string_view name = "ChannelsFirst";
  Op op;

  std::vector<DType> dtypes(Facts in) const { return op.dtypes(in); }
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// The permutations that move the channels of an image of `rank` axes from last to second place,
/// and back.
Axes to_channels_first(int rank);
Axes to_channels_last(int rank);

/// A simplified graph with every convolution and pooling, subgraphs included, wrapped in
/// ChannelsFirst. The transposes around them are pushed through the graph until most cancel.
Graph channels_first_inside(const Graph& graph);

}  // namespace netlift::write
