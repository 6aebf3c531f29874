#pragma once

#include <cstdint>

#include "compose/wire.h"

// Layers that only rearrange the elements of channels-last images.

namespace netlift {

/// How the channels of a pixel map to a square block of pixels that have fewer channels.
enum class BlockOrder : std::uint8_t {
  /// As [row, column, channel]: TensorFlow's order, and ONNX's "DCR".
  channel_last,
  /// As [channel, row, column]: the order of a pixel shuffle, and ONNX's "CRD".
  channel_first,
};

/// From [batch, rows, columns, channels * block^2] to [batch, rows * block, columns * block,
/// channels], and back.
Wire depth_to_space(Wire x, std::int64_t block, BlockOrder order);
Wire space_to_depth(Wire x, std::int64_t block, BlockOrder order);

/// ShuffleNet's channel shuffle: takes one channel from each of the groups in turn.
Wire shuffle_channels(Wire x, std::int64_t groups);

/// TensorFlow's SpaceToBatchND and its inverse. Each position within a block becomes an image of
/// its own, so a plain convolution between the two is a dilated one. The blocks are positive sizes
/// for the axes after the first, and `paddings` and `crops` have a [before, after] row for each.
Wire space_to_batch(Wire x, const Axes& blocks, Wire paddings);
Wire batch_to_space(Wire x, const Axes& blocks, Wire crops);

}  // namespace netlift
