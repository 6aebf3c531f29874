#pragma once

#include "ops/gather_nd.h"
#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

using Update = ops::ScatterND::Update;

/// x with each of these rows updated in turn by its values.
Wire scatter_rows(Update update, Wire x, Wire rows, Wire values);

/// Fails if the op passes over an index that is out of range, and does not refuse it.
void require_checked_indices(Call& call);

}  // namespace netlift::tensorflow
