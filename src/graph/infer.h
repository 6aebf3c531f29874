#pragma once

#include <vector>

#include "graph/op.h"

namespace netlift {

/// Fails if no tensor can have this shape, whatever its free sizes are. Graph checks every value
/// this way, so an operator's shape rule never sees a negative size.
void check_shape(DType dtype, const Shape& shape);

/// Infers the dtypes and shapes of an operator's outputs, and folds them to constants where it can.
/// Fails if the inputs do not suit the operator.
std::vector<Fact> infer(const Op& op, Facts inputs);

/// The dtypes and shapes alone.
std::vector<Fact> infer_types(const Op& op, Facts inputs);

/// Runs an operator that has subgraphs (If or While), which Op::run cannot do.
using Interpreter = void(const Op&, Inputs, Outputs);

/// Checks the inputs, allocates the outputs and runs the operator's reference code.
std::vector<Tensor> run_op(const Op& op, Inputs inputs, Interpreter* interpreter = nullptr);

/// The Constant::Recipe that constant folding creates: it runs `op` and takes one of its outputs.
struct FoldingRecipe {
  Tensor operator()(Inputs inputs) const { return run_op(op, inputs)[output]; }

  Op op;
  std::size_t output;
};

}  // namespace netlift
