#pragma once

#include "compose/coordinates.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "ops/window.h"
#include "read/onnx/ops/table.h"

// What several families of operators share.
namespace netlift::onnx {

/// True if x is a constant of integers, none of them below `least`.
bool is_at_least(Wire x, std::int64_t least);

/// x truncated or zero-padded to `length` along `axis`, which must not be negative.
Wire with_length(Wire x, int axis, Wire length);

/// The strides, dilations and padding of a convolution or a pooling.
ops::Window read_window(NodeContext& node, std::size_t spatial_rank);

/// The spatial sizes of a channels-first kernel. Fails if the node's `kernel_shape` disagrees.
Axes kernel_size(NodeContext& node, Wire kernel);

/// A channels-first convolution with the node's attributes. `bias` may be absent.
Wire convolve(NodeContext& node, Wire x, Wire kernel, Wire bias);

}  // namespace netlift::onnx
