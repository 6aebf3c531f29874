#pragma once

#include "netlift/model.h"
#include "tools/train/graft.h"

// What `fit` adds to the model that a Trainer gives, before it is saved.
namespace netlift {

/// The model with this arithmetic before all else. It has one input and one output.
Model with_scaled_input(const Model& model, const train::InputScaling& scaling);

/// The model under these limits. One that was trained from nothing has only the default ones.
Model with_limits(const Model& model, const Limits& limits);

}  // namespace netlift
