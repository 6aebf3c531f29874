#pragma once

#include "backends/cpu/steps/step.h"

namespace netlift::cpu {

/// The launch for a step whose output, at these shapes, is a contiguous part of `source` that
/// starts at element `first`. It copies only if the output must lie in a tensor of the caller's.
Launch view_launch(const Step& step, const Shapes& shapes, Value source, std::int64_t first = 0);

}  // namespace netlift::cpu
