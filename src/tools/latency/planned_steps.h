#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/cpu/kernels/target.h"
#include "runtime/program.h"
#include "tools/latency/key.h"

namespace netlift::latency {

struct PlannedStep {
  std::string layer;
  Key key;
  /// The number of the graph's part that the step is in. A part whose steps depend on data, such as
  /// a loop, counts as one step.
  std::size_t part;
};

/// The steps that a session on the target would run for inputs of these shapes, in their order.
std::vector<PlannedStep> plan_steps(const Graph& simplified, std::span<const Shape> inputs,
                                    const kernels::Target& target, Precision precision);

/// The program of which `plan_steps` lists the steps. All that follows from the shapes is folded,
/// and loops are unrolled where their rounds can be counted, so that most steps are known by size.
std::shared_ptr<const runtime::Program> program_at(const Graph& simplified,
                                                   std::span<const Shape> inputs,
                                                   Precision precision);

}  // namespace netlift::latency
