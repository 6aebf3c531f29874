#pragma once

#include <span>
#include <vector>

#include "tools/latency/planned_steps.h"

namespace netlift::latency {

struct Timing {
  /// The median run.
  double milliseconds = 0;
  /// The share of a run that each of the `planned` steps took.
  std::vector<double> shares;
};

/// Runs for about `seconds`, and at least a few times. The graph need have no weights.
Timing measure(const Graph& simplified, std::span<const Tensor> inputs, int threads,
               Precision precision, double seconds, std::span<const PlannedStep> planned = {});

/// For a graph of fixed shapes. Floats are below 1, and integers below 64.
std::vector<Tensor> sample_inputs(const Graph& graph);

/// By nearest rank.
double quantile(std::vector<double> values, double share);

}  // namespace netlift::latency
