#pragma once

#include <cstdint>

#include "backends/cpu/kernels/learning.h"
#include "netlift/dense.h"

namespace netlift::train {

/// Fails if a setting is out of its range.
void check_optimizer(const Optimizer& optimizer);

/// The optimiser's update rule and constants for a step, which is counted from 1.
kernels::Update update_of(const Optimizer& optimizer, std::int64_t step);

}  // namespace netlift::train
