#pragma once

#include "compose/channels.h"
#include "ops/window.h"
#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

/// A node's `data_format`, which says whether its images or volumes have their channels first or
/// last.
struct DataFormat : ChannelLayout {
  DataFormat(NodeContext& node, int image_rank);

  int first_spatial_axis() const { return is_channels_last ? 1 : 2; }

  /// The spatial part of a list that has an entry for each axis. The others must be `neutral`.
  Axes spatial(const Axes& all, std::string_view what, std::int64_t neutral = 1) const;
  /// The window that these strides and the op's padding attributes describe.
  ops::Window window(NodeContext& node, const Axes& strides) const;
};

}  // namespace netlift::tensorflow
