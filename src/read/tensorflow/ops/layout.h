#pragma once

#include "ops/window.h"
#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

/// Where an op on images or volumes has its channels, according to its `data_format`.
class Layout {
 public:
  Layout(Call& call, int rank);

  int rank() const { return rank_; }
  /// An operand with its channels last, and a result with them where they were.
  Wire enter(Wire x) const;
  Wire leave(Wire y) const;
  int first_spatial_axis() const { return is_channels_first_ ? 2 : 1; }

  /// The spatial part of a list that has an entry for each axis. The others must be `neutral`.
  Axes spatial(const Axes& all, std::string_view what, std::int64_t neutral = 1) const;
  /// The window that these strides and the op's padding attributes describe.
  ops::Window window(Call& call, const Axes& strides) const;

 private:
  int rank_;
  bool is_channels_first_;
};

}  // namespace netlift::tensorflow
