#pragma once

#include <vector>

#include "graph/op.h"

namespace netlift {

/// Fails if no tensor can have this shape, whatever its free sizes are. Every value of a graph has
/// passed, so an operator's rules meet no negative size.
void check_shape(DType dtype, const Shape& shape);

/// Everything that follows about an operator's outputs from what is known about its inputs.
/// Fails if the inputs do not suit it.
std::vector<Fact> infer(const Op& op, Facts inputs);

/// What runs an operator that holds graphs, in place of Op::run.
using Interpreter = void(const Op&, Inputs, Outputs);

/// Checks the inputs, allocates the outputs and runs the operator's reference code.
std::vector<Tensor> run_op(const Op& op, Inputs inputs, Interpreter* interpreter = nullptr);

/// The recipe of a constant that is one output of an operator on constants.
struct Folding {
  Tensor operator()(Inputs inputs) const { return run_op(op, inputs)[output]; }

  Op op;
  std::size_t output;
};

}  // namespace netlift
