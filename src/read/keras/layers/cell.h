#pragma once

#include <optional>
#include <string>

#include "ops/recurrent.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {

/// A recurrent cell with its weights, applied to a sequence as far as needs no order in time.
struct Cell {
  ops::Recurrent op;
  Wire projected;
  Wire recurrent_kernel;
  Wire reset_bias;
  /// Set for a convolutional cell.
  std::optional<Layout> layout;
};

/// Reads the cell that the call's layer is, or has built in. Its weights' names start with
/// `prefix`.
Cell read_cell(Call& call, Wire sequence, const std::string& prefix);

}  // namespace netlift::keras
