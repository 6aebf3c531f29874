#pragma once

#include <functional>
#include <vector>

#include "compose/wire.h"
#include "ops/recurrent.h"

namespace netlift::onnx {

/// A recurrent cell's nonlinearities as arithmetic, for those that no Activation stands for.
struct CellFunctions {
  using Function = std::function<Wire(Wire)>;
  Function gate;
  Function activation;
  Function output_activation;
  /// An LSTM's forget gate is 1 less its input gate.
  bool couples_gates = false;
};

/// What `op` gives for these inputs with its activations replaced by `functions`, as a loop.
/// A masked step's output is zero.
std::vector<Wire> recur_stepwise(const ops::Recurrent& op, const CellFunctions& functions,
                                 const std::vector<Wire>& inputs);

}  // namespace netlift::onnx
