#pragma once

#include "compose/wire.h"

namespace netlift {

/// NumPy's kron: one copy of b for each element of a, multiplied by that element.
Wire kronecker(Wire a, Wire b);

}  // namespace netlift
