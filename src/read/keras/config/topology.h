#pragma once

#include <span>

#include "read/keras/architecture.h"

namespace netlift::keras {

/// Fills in a functional model's steps, inputs and outputs. `entries` are the file's entries for
/// the model's children.
void connect_functional(Layer& model, std::span<const Json> entries, const Dialect& dialect);

/// Keeps the shape that the step's layer was built for, as a record of what its input is.
void record_built_shape(Layer& model, const Step& step);

}  // namespace netlift::keras
