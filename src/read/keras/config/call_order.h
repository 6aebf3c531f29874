#pragma once

#include <vector>

#include "read/keras/architecture.h"

// Two things that a call does in Keras 3 reach the calls after it: MultiHeadAttention takes the
// masks off its inputs, and from 3.16 a `training` argument stays in force. So the order matters.

namespace netlift::keras {

/// A model's steps in the order in which Keras 3 calls them: the furthest from an output first.
std::vector<int> keras_call_order(const Layer& model);

/// Gives each step without a `training` argument that of the last call before it which had one,
/// within a nested model too, and records the layer's `last_training`.
void spread_training(Layer& layer);

}  // namespace netlift::keras
