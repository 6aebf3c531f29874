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

}  // namespace netlift::runtime
