#pragma once

#include <optional>
#include <string>

#include "ops/recurrent.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {

/// A recurrent cell, ready to be emitted as ops::Recurrent.
struct Cell {
  ops::Recurrent op;
  /// The input sequence times the input kernel, plus the bias. It is computed for all time steps at
  /// once.
  Wire projected;
  Wire recurrent_kernel;
  /// For a GRU with reset_after, the part of the recurrent bias that the reset gate multiplies.
  Wire reset_bias;
  /// Set for a convolutional cell.
  std::optional<DataFormat> format;
};

/// Reads the cell of the call's layer, which is either a cell such as LSTMCell or a layer with a
/// built-in one such as LSTM. `prefix` starts the names of its weights.
Cell read_cell(LayerCall& call, Wire sequence, const std::string& prefix);

}  // namespace netlift::keras
