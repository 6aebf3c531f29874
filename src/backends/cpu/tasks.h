#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backends/cpu/schedule.h"

namespace netlift::cpu {

/// One thing that a run does: a step's launch, or that of several steps which are joined into
/// bands.
struct Task {
  /// The numbers of those steps.
  kernels::Range steps;
  const Launch* launch;
};

/// A schedule at one set of shapes.
struct Tasks {
  /// For each step; null if its output is empty. Plans share those whose shapes are the same.
  std::vector<std::shared_ptr<const Launch>> launches;
  /// Those that run several of the above band by band.
  std::vector<std::unique_ptr<const Launch>> banded_launches;
  std::vector<Task> in_order;
};

/// What an earlier call was given and returned.
struct EarlierTasks {
  const Shapes& shapes;
  const Tasks& tasks;
};

/// Sizes each step, and joins neighbours into bands where that pays. Returns nothing if a step
/// declines its shapes.
std::optional<Tasks> make_tasks(const Schedule& schedule, const Shapes& shapes,
                                const kernels::Target& target,
                                const EarlierTasks* earlier = nullptr);

/// What a profile calls a task, such as "conv 3x3 + bias + relu".
std::string title_of(const Schedule& schedule, const Tasks& tasks, const Task& task);

}  // namespace netlift::cpu
