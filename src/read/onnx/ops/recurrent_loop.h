#pragma once

#include <functional>
#include <vector>

#include "compose/wire.h"
#include "ops/recurrent.h"

namespace netlift::onnx {

/// A recurrent cell's activations as functions that add nodes, for those that no Activation
/// describes.
struct CellFunctions {
  using Function = std::function<Wire(Wire)>;
  Function gate;
  Function activation;
  Function output_activation;
  /// The LSTM's forget gate is 1 minus its input gate.
  bool couples_gates = false;
};

/// Computes `op` with a loop over time, with `functions` in place of its activations. A masked
/// step's output is zero.
std::vector<Wire> recurrent_as_loop(const ops::Recurrent& op, const CellFunctions& functions,
                                    const std::vector<Wire>& inputs);

}  // namespace netlift::onnx
