#pragma once

#include <vector>

#include "compose/wire.h"

namespace netlift::onnx {

/// x cut along an axis into parts of `sizes`, a list that must add up to the axis. Only how many
/// there are has to be known before the run.
std::vector<Wire> split_by_sizes(Wire x, std::int64_t axis, Wire sizes);

}  // namespace netlift::onnx
