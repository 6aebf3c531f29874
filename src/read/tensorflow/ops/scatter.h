#pragma once

#include "ops/gather_nd.h"
#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

using Update = ops::ScatterND::Update;

/// x with `values` combined into these rows, one row after another.
Wire scatter_rows(Update update, Wire x, Wire rows, Wire values);

/// Fails if the node asks for out-of-range indices to be ignored, since netlift always reports
/// them.
void require_checked_indices(NodeContext& node);

}  // namespace netlift::tensorflow
