#pragma once

#include <cstdint>
#include <vector>

#include "netlift/dense.h"

namespace netlift::train {

/// New float32 values for a weight or bias of a layer that has this many inputs. A tensor is copied
/// as it is, and must have this shape. Fails unless all values are finite.
Tensor initial_values(const Initializer& initializer, const std::vector<std::int64_t>& shape,
                      std::int64_t inputs, std::uint64_t seed);

}  // namespace netlift::train
