#pragma once

#include <cstdint>

// One step of the usual recurrent cells, with sigmoid gates and tanh, for one row of the state.

namespace netlift::kernels {

struct CellRow {
  std::int64_t units;
  /// The state times the weights, with `gate_step` floats from one gate to the next.
  float* sums;
  std::int64_t gate_step;
  /// [gates, units]
  const float* projected;
  float* h;
  /// Gets a copy of the new `h`.
  float* output;
};

void step_lstm(const CellRow& row, float* c);

/// A GRU that resets after its product. `reset_bias` may be null.
void step_gru(const CellRow& row, const float* reset_bias);

}  // namespace netlift::kernels
