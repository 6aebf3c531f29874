#pragma once

#include <cstdint>
#include <vector>

#include "runtime/lower.h"

namespace netlift::runtime {

/// Where each tensor of a schedule lies.
///
/// Kernels read inputs and states, and write outputs, in the caller's own tensors. Reference code
/// takes Tensor handles, whose address cannot change without allocating, so all that it touches has
/// a place in the arena. Constants and tensors whose shape depends on data lie outside it too.
struct Placement {
  static constexpr std::int64_t outside = -1;

  bool is_in_arena(Value storage) const { return offsets[storage.index] != outside; }

  /// For each value that is its own storage.
  std::vector<std::int64_t> offsets;
  /// For each step.
  std::vector<std::int64_t> scratch_offsets;
  /// For each of the graph's outputs, whether a step writes it into the caller's tensor.
  std::vector<bool> is_written_in_place;
  std::int64_t arena_bytes = 0;
};

Placement place(const Graph& graph, const Schedule& schedule);

}  // namespace netlift::runtime
