#pragma once

#include "runtime/lower.h"

namespace netlift::runtime {

/// Joins neighbouring steps that pass large tensors to one another into steps that take them band
/// by band. Only a band of each such tensor then exists, in the cache of the core that computes it.
///
/// That one mechanism fuses a chain of dense layers over rows, an expanding, a depthwise and a
/// projecting convolution over lines, and attention over queries.
void join_into_bands(Schedule& schedule, const Graph& graph, const kernels::Target& target);

}  // namespace netlift::runtime
