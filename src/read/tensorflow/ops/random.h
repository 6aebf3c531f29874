#pragma once

#include "read/tensorflow/node_context.h"

// Many inference graphs still contain dropout, and switch it off by its rate. This file recognises
// that pattern, so that no numbers are drawn for it, and so that a dropout which was left on by
// mistake is refused and does not quietly add noise to the answer.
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
