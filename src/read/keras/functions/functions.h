#pragma once

#include "read/keras/translation/layer_call.h"

namespace netlift::keras {

/// True for an operation that was written straight on tensors: a `keras.ops` function, or one of
/// Keras 2's layers around a TensorFlow function or graph node.
bool is_function_call(const Layer& layer);

/// True if `translate_function` knows a function of this name.
bool is_known_function(std::string_view name);

/// Translates a call for which `is_function_call` holds.
KerasTensors translate_function(LayerCall& call);

}  // namespace netlift::keras
