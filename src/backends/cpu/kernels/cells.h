#pragma once

#include <cstdint>

// One step of the usual recurrent cells, with sigmoid gates and tanh, for one row of the state.

namespace netlift::kernels {

/// The arrays that one time step reads and writes for one item of the batch.
struct CellRow {
  std::int64_t units;
  /// The state times the weights, with `gate_step` floats from one gate to the next.
  float* sums;
  std::int64_t gate_step;
  /// The input times its weights, plus the bias: [gates, units].
  const float* projected;
  /// The hidden state, which is updated in place.
  float* h;
  /// Gets a copy of the new `h`.
  float* output;
};

/// `c` is the cell state, which is updated in place.
void step_lstm(const CellRow& row, float* c);

/// A GRU that applies its reset gate after the product (Keras's `reset_after`). `reset_bias` may be
/// null.
void step_gru(const CellRow& row, const float* reset_bias);

}  // namespace netlift::kernels
