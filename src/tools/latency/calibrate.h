#pragma once

#include <functional>

#include "tools/latency/measure.h"
#include "tools/latency/table.h"

namespace netlift::latency {

/// Times generated networks for about `seconds`, but always enough of them to cover every kind of
/// work. `progress` gets the share that is done. The table's `version` is left to the caller.
Table calibrate(int threads, Precision precision, double seconds,
                const std::function<void(double)>& progress);

/// Times a graph, and adds the steps that the table lacks.
void add_steps(Table& table, const Graph& simplified, std::span<const Tensor> inputs);

/// The processor's model name from /proc/cpuinfo, or "unknown".
std::string cpu_name();

}  // namespace netlift::latency
