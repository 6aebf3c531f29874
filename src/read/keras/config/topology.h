#pragma once

#include <span>

#include "read/keras/config/architecture.h"

namespace netlift::keras {

/// Fills in a functional model's nodes, inputs and outputs from the "inbound_nodes" of its layers.
/// `entries` has the JSON of each of the model's children.
void connect_functional(Layer& model, std::span<const Json> entries, const Dialect& dialect);

/// If the node's layer records the shape that it was built for, notes that as the shape of the
/// tensor that feeds it. Shapes after an unsupported layer are known only this way.
void record_built_shape(Layer& model, const LayerNode& node);

}  // namespace netlift::keras
