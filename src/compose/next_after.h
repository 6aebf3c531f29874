#pragma once

#include "compose/wire.h"

namespace netlift {

/// The float next to x in the direction of `toward`, as C's nextafter gives it.
Wire next_after(Wire x, Wire toward);

}  // namespace netlift
