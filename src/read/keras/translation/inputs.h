#pragma once

#include "read/keras/translation/layer_call.h"

namespace netlift::keras {

/// The dtype and shape of an InputLayer, or of the input that a Sequential's first layer implies.
/// The shape is unranked if the file does not record it.
Fact declared_input(const Layer& input);

/// Why netlift cannot feed this input; empty if it can.
std::string input_problem(const Layer& input);

/// Orders the values of a dict as the model's inputs are, matching them by name as Keras does. If a
/// name is missing, returns the dict as the only item.
std::vector<Json> by_input_names(const Layer& model, Json entries);

/// Adapts a tensor to an input of a nested model as Keras does: casts it to the input's dtype, and
/// adds or drops a last axis of size 1.
KerasTensor conform_to_input(KerasTensor tensor, const Layer& input);

}  // namespace netlift::keras
