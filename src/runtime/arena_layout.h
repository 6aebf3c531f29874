#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace netlift::runtime {

/// A buffer that is needed from one step to another, both included.
struct Lifetime {
  std::int64_t bytes;
  std::int64_t first_step;
  std::int64_t last_step;
};

struct ArenaLayout {
  /// For each buffer. They are multiples of a cache line.
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

/// Places buffers in one arena, so that two overlap only if they are never needed at the same step.
ArenaLayout lay_out(std::span<const Lifetime> buffers);

/// True if the layout of `placed` serves for `buffers` too, which is far quicker to check than a
/// new layout is to find.
bool fit_in_place_of(std::span<const Lifetime> buffers, std::span<const Lifetime> placed);

}  // namespace netlift::runtime
