#pragma once

#include "read/tensorflow/node_context.h"

// A random op is refused, because not even two runs of TensorFlow agree on its result. However,
// many inference graphs still contain dropout and switch it off by its rate, so that the random
// numbers have no effect. This file recognises that pattern.
namespace netlift::tensorflow {

/// Marks a tensor of these sizes as uniform random numbers in [0, 1), plus `offset` if that is set.
struct UniformNoise {
  Wire sizes;
  Wire offset;
};

/// Call this after translating each node. It tracks uniform noise through the arithmetic of a
/// dropout, and replaces the resulting mask by one that keeps everything, with a check that the
/// dropout is off.
void simplify_dropout(const NodeContext& node, EdgeValues& outputs);

}  // namespace netlift::tensorflow
