#pragma once

#include <span>

#include "netlift/netlift.h"

namespace netlift::fuzz {

/// Describes the model, and runs whichever of its outputs nothing blocks, on the fast path and on
/// the reference code. An input that `known` lacks is random.
void exercise(const Model& model, std::span<const NamedTensor> known);

}  // namespace netlift::fuzz
