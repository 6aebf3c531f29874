#pragma once

#include "backends/cpu/tasks.h"

namespace netlift::cpu {

/// Lists the launches as tasks, and joins neighbours that pass large tensors to one another into
/// tasks that run band by band. A band is a few rows or lines of a tensor. Only one band of each
/// such tensor then exists at a time, and it stays in the cache of the core that computes it.
///
/// That one mechanism fuses a chain of dense layers over rows, and an expanding, a depthwise and a
/// projecting convolution over lines.
void join_into_bands(Tasks& tasks, const Schedule& schedule, const Shapes& shapes,
                     const kernels::Target& target);

}  // namespace netlift::cpu
