#pragma once

#include "read/tensorflow/node_context.h"

// TensorFlow writes a dilated convolution as SpaceToBatchND, a plain convolution and
// BatchToSpaceND. All three are translated literally. When the last is reached, its result is
// replaced by one dilated convolution, which is much faster, and the literal nodes are left unused.
namespace netlift::tensorflow {

/// Call this after translating each node. It records the nodes that follow a SpaceToBatchND, and
/// replaces the output of the matching BatchToSpaceND if they have a dilated equivalent.
void fuse_dilated_convolution(const NodeContext& node, EdgeValues& outputs);

}  // namespace netlift::tensorflow
