#pragma once

#include <optional>
#include <span>

#include "tools/latency/work.h"

namespace netlift::latency {

struct Sample {
  Work work;
  double milliseconds;
};

/// The milliseconds that a unit of each kind of work takes.
using Costs = Work;

/// The costs, none negative, with the least relative error. A few disturbed samples do little harm.
Costs fit_costs(std::span<const Sample> samples);

/// Nothing if there is no work, or a kind of it that no sample had. Cache misses only refine a
/// time.
std::optional<double> time_for(const Work& work, const Costs& costs);

}  // namespace netlift::latency
