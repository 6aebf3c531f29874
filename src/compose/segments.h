#pragma once

#include "compose/wire.h"
#include "ops/gather_nd.h"

namespace netlift {

/// TensorFlow's unsorted segment reduction. The result has `count` rows that start as the scalar
/// `initial`, and each row of `data` is combined into the one that its id names. A row with a
/// negative id is dropped. The ids may have several axes, which are the first of `data`.
Wire reduce_segments(ops::ScatterND::Update update, Wire data, Wire ids, Wire count, Wire initial);

}  // namespace netlift
