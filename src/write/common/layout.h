#pragma once

#include "compose/wire.h"

namespace netlift::writing {

/// A Conv, a ConvTranspose or a Pool on [batch, channels, spatial...]. Its other inputs are as
/// that operator takes them.
struct ChannelsFirst {
  static constexpr std::string_view name = "ChannelsFirst";
  Op op;

  std::vector<DType> dtypes(Facts in) const { return op.dtypes(in); }
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// The orders that move the channels of an image of `rank` axes to second place, and back.
Axes to_channels_first(int rank);
Axes to_channels_last(int rank);

/// A simplified graph, subgraphs included, with every convolution and pooling a ChannelsFirst.
/// Transposes are left only where the layout is needed.
Graph channels_first_inside(const Graph& graph);

}  // namespace netlift::writing
