#include "backends/cpu/backend.h"

#include <utility>

#include "backends/cpu/planner.h"
#include "base/allocate.h"

namespace netlift::cpu {

Backend::Backend(const runtime::Program& program, int threads)
    : program_(program), pool_(threads), target_(kernels::host_target(pool_.threads())) {}

Backend::Backend(const runtime::Program& program, kernels::Target target)
    : program_(program), pool_(target.threads), target_(std::move(target)) {}

std::unique_ptr<runtime::Planner> Backend::choose_steps(const Graph& segment,
                                                        const runtime::ShapeSolver& solver) {
  return make_planner(*this, segment, solver);
}

void Backend::trim() {
  const std::int64_t needed = std::exchange(most_bytes_asked_, 0);
  if (runtime::is_oversized(arena_bytes_, needed)) resize_arena(needed);
}

void Backend::resize_arena(std::int64_t bytes) {
  // The old one goes first, so that the two are never held at once.
  arena_.reset();
  arena_bytes_ = 0;
  arena_ = allocate(bytes);
  arena_bytes_ = bytes;
}

}  // namespace netlift::cpu
