#pragma once

#include "read/keras/call.h"

namespace netlift::keras {

/// The dtype and shape of an InputLayer, or of the input that a Sequential's first layer implies.
/// The shape is unranked if the file does not record it.
Fact declared_input(const Layer& input);

/// Why netlift cannot feed this input; empty if it can.
std::string input_problem(const Layer& input);

/// The entries of a dict in the order of the model's inputs, as Keras matches them by name. The
/// dict itself if a name is missing.
std::vector<Json> by_input_names(const Layer& model, Json entries);

/// What a nested model makes of a tensor that it is given for this input: it converts the dtype,
/// and adds or drops a last axis of size 1.
Flow conformed(Flow flow, const Layer& input);

}  // namespace netlift::keras
