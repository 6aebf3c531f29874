#include "backends/cpu/tasks.h"

#include <algorithm>

#include "backends/cpu/bands.h"
#include "base/fail.h"

namespace netlift::cpu {
namespace {

// A node's outputs follow from its inputs, so only those need be compared.
bool is_unchanged(const Step& step, const Shapes& shapes, const Shapes& earlier) {
  return std::ranges::all_of(step.nodes, [&](const Node* node) {
    return std::ranges::all_of(
        node->inputs, [&](Value input) { return !input || shapes.is_kept_from(earlier, input); });
  });
}

}  // namespace

std::optional<Tasks> make_tasks(const Schedule& schedule, const Shapes& shapes,
                                const kernels::Target& target, const EarlierTasks* earlier) {
  Tasks tasks;
  tasks.launches.resize(schedule.steps.size());
  for (std::size_t index = 0; index < schedule.steps.size(); ++index) {
    const Step& step = schedule.steps[index];
    if (earlier != nullptr && is_unchanged(step, shapes, earlier->shapes)) {
      tasks.launches[index] = earlier->tasks.launches[index];
      continue;
    }
    if (gives_nothing(step, shapes)) continue;
    try {
      std::optional<Launch> launch = launch_of(step, shapes, target);
      if (!launch) return std::nullopt;
      tasks.launches[index] = std::make_shared<const Launch>(std::move(*launch));
    } catch (const Error& error) {
      fail(step.node(), ": ", error);
    }
  }
  join_into_bands(tasks, schedule, shapes, target);
  return tasks;
}

std::string title_of(const Schedule& schedule, const Tasks& tasks, const Task& task) {
  std::string title = task.steps.size() > 1 ? "in bands: " : "";
  for (std::int64_t index = task.steps.begin; index < task.steps.end; ++index) {
    title += text(index == task.steps.begin ? "" : ", ",
                  title_of(describe(schedule.steps[index], *tasks.launches[index])));
  }
  return title;
}

}  // namespace netlift::cpu
