#pragma once

#include <cstdint>
#include <span>

#include "backends/cpu/kernels/plane_walk.h"
#include "backends/cpu/kernels/thread_pool.h"

namespace netlift::kernels {

/// Plans a copy into a dense array of `shape` from a source with any strides: a transposition, or
/// with strides of 0 a repetition.
PlaneWalk plan_rearranging(std::span<const std::int64_t> shape, const Extents& source_strides);

/// The same for a dense source of `shape` whose axes are put in this order.
PlaneWalk plan_transposition(std::span<const std::int64_t> shape,
                             std::span<const std::int64_t> order);

/// Makes a planned copy. The elements are moved bit for bit, and have 1, 2, 4 or 8 bytes.
void rearrange(const PlaneWalk& walk, const void* from, void* to, ThreadPool& pool,
               int element_bytes = sizeof(float));

}  // namespace netlift::kernels
