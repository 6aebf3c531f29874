#pragma once

#include <string_view>
#include <vector>

#include "compose/wire.h"

namespace netlift {

/// NumPy's einsum, spelled out as transposes, reshapes, sums and matrix products.
Wire einsum(std::string_view equation, const std::vector<Wire>& operands);

}  // namespace netlift
