#pragma once

#include <span>

#include "graph/op.h"
#include "ops/control_flow.h"

namespace netlift {

/// Op::run for any operator, including If and While, whose graphs are interpreted.
void run_reference(const Op& op, Inputs inputs, Outputs outputs);

// The runtime runs branches and loops on kernels. It shares these rules with the interpreter.

/// The value of a branch's or a loop's condition. Fails unless it has one element.
bool condition_holds(const Tensor& condition);

/// Counts one more round of a loop against the limit, and lets the host stop the run.
void start_round();

/// Moves the results of a loop's body into the leading `operands`, for the next round. Fails if one
/// has a shape that the body does not take.
void carry_over(const ops::While& op, std::span<Tensor> results, std::span<Tensor> operands);

}  // namespace netlift
