#pragma once

#include "read/tensorflow/node_context.h"

// TensorFlow writes a dilated convolution as SpaceToBatchND, a plain convolution and
// BatchToSpaceND. Those are translated as they stand, and the last is then replaced by one dilated
// convolution.
namespace netlift::tensorflow {

/// Passes on how an operand was spread over the batch, or replaces the result that undoes it.
void follow_spread(const Call& call, Items& outputs);

}  // namespace netlift::tensorflow
