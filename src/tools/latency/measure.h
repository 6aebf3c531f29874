#pragma once

#include <span>
#include <vector>

#include "tools/latency/planned_steps.h"

namespace netlift::latency {

struct Timing {
  /// The median time of a run.
  double milliseconds = 0;
  /// The share of a run that each of the `planned` steps took.
  std::vector<double> shares;
};

/// Runs the graph for about `seconds`, and at least a few times. Missing weights are made up.
Timing measure(const Graph& simplified, std::span<const Tensor> inputs, int threads,
               Precision precision, double seconds, std::span<const PlannedStep> planned = {});

/// Random inputs for a graph of fixed shapes. Floats are below 1, and integers below 64.
std::vector<Tensor> sample_inputs(const Graph& graph);

/// The quantile by the nearest-rank method, or 0 if there are no values.
double quantile(std::vector<double> values, double share);

}  // namespace netlift::latency
