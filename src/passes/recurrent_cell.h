#pragma once

#include <optional>
#include <span>

#include "compose/wire.h"
#include "ops/recurrent.h"

namespace netlift::passes {

/// A loop-carried value, at the start and at the end of one iteration.
struct Carried {
  Wire current;
  Wire next;
};

/// What one iteration of a loop computes, expressed as the operands of a Recurrent.
struct RecurrentCell {
  ops::Recurrent op;
  Wire kernel;
  Wire weights;
  Wire bias;
  Wire reset_bias;
};

/// Recognises a simple RNN, an LSTM or a GRU in the nodes that compute the next states from `x` and
/// the current ones. The states are h, and then an LSTM's c. Gates may be fused, split or ordered
/// in any way. The cell's constants are added to `outer`.
std::optional<RecurrentCell> recognize_cell(Wire x, std::span<const Carried> states, Graph& outer);

}  // namespace netlift::passes
