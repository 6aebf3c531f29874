#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/cpu/tasks.h"
#include "runtime/arena_layout.h"

namespace netlift::cpu {

/// Where a segment's temporaries and its steps' working memory lie in the arena. Inputs, outputs
/// and constants lie outside it.
class Placement {
 public:
  /// Returns `earlier` if everything fits where that put it, and not with far too much room.
  static std::shared_ptr<const Placement> of(const Schedule& schedule, const Tasks& tasks,
                                             const Shapes& shapes,
                                             std::shared_ptr<const Placement> earlier = nullptr);

  std::int64_t arena_bytes() const { return layout_.bytes; }
  std::int64_t scratch_offset(const Task& task) const { return layout_.offsets[task.steps.begin]; }
  /// True if the task's output lies inside its `Launch::view`'s source, and has no place here.
  bool is_view(const Task& task) const { return is_view_[task.steps.begin]; }
  /// By its place in `Schedule::temporaries`.
  std::int64_t temporary_offset(std::size_t index) const {
    return layout_.offsets[step_count_ + index];
  }

 private:
  std::size_t step_count_ = 0;
  // For each step.
  std::vector<bool> is_view_;
  // The working memory of each step, and then each temporary.
  std::vector<runtime::Lifetime> buffers_;
  runtime::ArenaLayout layout_;
};

}  // namespace netlift::cpu
