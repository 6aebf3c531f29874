#pragma once

#include <optional>
#include <span>

#include "compose/wire.h"
#include "ops/recurrent.h"

namespace netlift::passes {

/// A value that a loop carries: what a round starts with, and what it hands on.
struct Carried {
  Wire current;
  Wire next;
};

/// The arithmetic of a loop's round, as the operands of a Recurrent.
struct RecurrentCell {
  ops::Recurrent op;
  Wire kernel;
  Wire weights;
  Wire bias;
  Wire reset_bias;
};

/// The cell that takes `x` and the states, h and then an LSTM's c, to their next values, if there
/// is one. Its constants are added to `outer`. Gates may be fused, split or ordered in any way.
std::optional<RecurrentCell> recognize_cell(Wire x, std::span<const Carried> states, Graph& outer);

}  // namespace netlift::passes
