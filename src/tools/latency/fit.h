#pragma once

#include <optional>
#include <span>

#include "tools/latency/work.h"

namespace netlift::latency {

/// One measured step.
struct Sample {
  Work work;
  double milliseconds;
};

/// The milliseconds that a unit of each kind of work takes.
using Costs = Work;

/// Finds the costs, none of them negative, that predict the samples with the least relative error.
/// Outliers are given less weight, so a few disturbed measurements do little harm.
Costs fit_costs(std::span<const Sample> samples);

/// The estimated milliseconds. Returns nothing if the work is empty, or has a kind whose cost is
/// unknown. A kind of cache miss that has no cost is left out, since it only refines the estimate.
std::optional<double> time_for(const Work& work, const Costs& costs);

}  // namespace netlift::latency
