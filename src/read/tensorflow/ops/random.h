#pragma once

#include "read/tensorflow/node_context.h"

// A random op is refused, because no two runs of TensorFlow agree on it either. But many graphs
// keep their dropout, to be switched off by its rate, and then the random numbers make no
// difference.
namespace netlift::tensorflow {

/// A tensor of these sizes that is uniform in [0, 1), plus `offset` if there is one.
struct Noise {
  Wire sizes;
  Wire offset;
};

/// Passes on what is known of an operand's noise, or replaces a result in which it vanishes.
void follow_noise(const Call& call, Items& outputs);

}  // namespace netlift::tensorflow
