#pragma once

#include <string_view>
#include <vector>

#include "read/keras/architecture.h"

namespace netlift::keras {

/// The parameters of a layer's `call` in Keras 3, in order. The first is its inputs, whose name
/// varies. Keras 2 needs no such list: it writes every argument but the first under its name.
std::vector<std::string_view> call_parameters(const Layer& layer);

/// True for a name that some layer's `call` has for its inputs.
bool names_inputs(std::string_view parameter);

}  // namespace netlift::keras
