#pragma once

#include <vector>

#include "read/keras/config/architecture.h"

// In Keras 3 a call can affect later calls in two ways: MultiHeadAttention removes the masks from
// its input tensors, and from 3.16 a `training` argument stays in force for the calls after it. So
// nodes must be translated in the very order in which Keras calls them.

namespace netlift::keras {

/// The positions of a model's nodes in the order in which Keras 3 calls them: those furthest from
/// an output come first.
std::vector<int> keras_call_order(const Layer& model);

/// Gives each node that has no `training` argument the one of the latest earlier call that had one,
/// including calls inside nested models. Also sets the layer's `last_training`.
void propagate_training(Layer& layer);

}  // namespace netlift::keras
