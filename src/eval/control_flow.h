#pragma once

#include <cstdint>
#include <span>

#include "graph/op.h"
#include "ops/control_flow.h"

namespace netlift {

/// Runs any operator's reference code. Unlike Op::run it takes If and While too, and interprets
/// their graphs.
void run_reference(const Op& op, Inputs inputs, Outputs outputs);

// The runtime runs branches and loops on kernels, and uses the following as the interpreter does.

/// The value of a branch's or a loop's condition. Fails unless it has one element.
bool condition_holds(const Tensor& condition);

/// Fails at once if a loop only counts, and would count past the limit on rounds from these
/// operands. Other loops are refused when they reach the limit.
void check_round_count(const ops::While& op, Inputs operands);

/// Counts one more round of a loop against the limit, and lets the host stop the run.
void start_round();

/// Moves the results of a loop's body into the leading `operands`, for the next round. Fails if one
/// has a shape that the body does not take.
void carry_over(const ops::While& op, std::span<Tensor> results, std::span<Tensor> operands);

}  // namespace netlift
