#include "backends/cpu/placement.h"

#include <algorithm>
#include <numeric>

#include "runtime/backend.h"

namespace netlift::cpu {
namespace {

std::int64_t total_bytes(const std::vector<runtime::Lifetime>& buffers) {
  std::int64_t total = 0;
  for (const runtime::Lifetime& buffer : buffers) total += buffer.bytes;
  return total;
}

}  // namespace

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
  // A view has no memory of its own, and keeps its source alive instead. Going backwards passes
  // that on through a view of a view.
  std::vector<bool> is_view(step_count);
  for (auto task = tasks.in_order.rbegin(); task != tasks.in_order.rend(); ++task) {
    const std::optional<Launch::View>& view = task->launch->view;
    if (!view) continue;
    const auto output = schedule.temporary_of(schedule.steps[task->steps.begin].output());
    if (!output) continue;
    is_view[task->steps.begin] = true;
    runtime::Lifetime& alias = buffers[step_count + *output];
    alias.bytes = 0;
    if (const auto source = schedule.temporary_of(view->source)) {
      std::int64_t& last_step = buffers[step_count + *source].last_step;
      last_step = std::max(last_step, alias.last_step);
    }
  }
  // Small runs must not inherit the layout of a huge one, or its arena could never be given back.
  if (earlier && is_view == earlier->is_view_ && fit_in_place_of(buffers, earlier->buffers_) &&
      !runtime::is_oversized(total_bytes(earlier->buffers_), total_bytes(buffers))) {
    return earlier;
  }

  auto placement = std::make_shared<Placement>();
  placement->step_count_ = step_count;
  placement->is_view_ = std::move(is_view);
  placement->layout_ = lay_out(buffers);
  placement->buffers_ = std::move(buffers);
  return placement;
}

}  // namespace netlift::cpu
