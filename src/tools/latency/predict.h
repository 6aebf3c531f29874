#pragma once

#include <vector>

#include "netlift/latency_prediction.h"
#include "netlift/model.h"
#include "tools/latency/paddleslim/slim_table.h"
#include "tools/latency/planned_steps.h"
#include "tools/latency/table.h"

// Predicting a model's time from a table of either style. A free batch size is taken to be 1.

namespace netlift::latency {

/// The steps that a session of the model would run on the target.
std::vector<PlannedStep> steps_of(const Model& model, const kernels::Target& target,
                                  Precision precision);

/// The ops that PaddleSlim would see in the model.
std::vector<paddleslim::Operation> operations_of(const Model& model);

/// An op's line in a prediction, with its layer and key but no time yet.
KernelLatency unknown_kernel(const paddleslim::Operation& op, paddleslim::Spelling spelling);

/// Sums the times of the model's kernels. If one is unknown, the total is only a lower bound.
Latency predict_with(const Table& table, const Model& model);
Latency predict_with(const paddleslim::SlimTable& table, const Model& model);

}  // namespace netlift::latency
