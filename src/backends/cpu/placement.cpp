#include "backends/cpu/placement.h"

#include <numeric>

namespace netlift::cpu {

std::shared_ptr<const Placement> Placement::of(const Schedule& schedule, const Tasks& tasks,
                                               const Shapes& shapes,
                                               std::shared_ptr<const Placement> earlier) {
  const std::size_t step_count = schedule.steps.size();
  std::vector<runtime::Lifetime> buffers(step_count);
  buffers.reserve(step_count + schedule.temporaries.size());
  // Steps that run band by band are all at work at once, so they count as the last of them.
  std::vector<std::int64_t> time_of(step_count);
  std::iota(time_of.begin(), time_of.end(), 0);
  for (const auto& [steps, launch] : tasks.in_order) {
    const std::int64_t time = steps.end - 1;
    std::fill(time_of.begin() + steps.begin, time_of.begin() + steps.end, time);
    buffers[steps.begin] = {launch->scratch_floats * std::int64_t{sizeof(float)}, time, time};
  }
  for (const auto& [value, first_step, last_step] : schedule.temporaries) {
    // What passes between such steps exists only in bands, in their working memory.
    const bool is_banded = time_of[first_step] != first_step;
    buffers.push_back({is_banded ? 0 : shapes.bytes(value), first_step, time_of[last_step]});
  }
  if (earlier && fit_in_place_of(buffers, earlier->buffers_)) return earlier;

  auto placement = std::make_shared<Placement>();
  placement->step_count_ = step_count;
  placement->layout_ = lay_out(buffers);
  placement->buffers_ = std::move(buffers);
  return placement;
}

}  // namespace netlift::cpu
