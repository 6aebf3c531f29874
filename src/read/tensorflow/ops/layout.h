#pragma once

#include "ops/window.h"
#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

/// A node's `data_format`, which says whether its images or volumes have their channels first or
/// last.
class DataFormat {
 public:
  DataFormat(NodeContext& node, int rank);

  int rank() const { return rank_; }
  /// netlift's convolution and pooling are channels-last. These convert an operand to that, and a
  /// result back.
  Wire to_channels_last(Wire x) const;
  Wire from_channels_last(Wire y) const;
  int first_spatial_axis() const { return is_channels_first_ ? 2 : 1; }

  /// The spatial part of a list that has an entry for each axis. The others must be `neutral`.
  Axes spatial(const Axes& all, std::string_view what, std::int64_t neutral = 1) const;
  /// The window that these strides and the op's padding attributes describe.
  ops::Window window(NodeContext& node, const Axes& strides) const;

 private:
  int rank_;
  bool is_channels_first_;
};

}  // namespace netlift::tensorflow
