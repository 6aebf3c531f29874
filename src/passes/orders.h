#pragma once

#include "compose/wire.h"

// Arithmetic on the orders of transposes.
namespace netlift::passes {

/// The order that undoes this one.
Axes inverse(const Axes& order);

/// The source's axes that these axes of the transposed tensor are.
Axes in_source(Axes axes, const Axes& order);

/// True if transposing a tensor of this shape leaves its elements where they are.
bool moves_no_element(const Shape& source, Axes order);

}  // namespace netlift::passes
