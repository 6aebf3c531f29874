#pragma once

#include <string_view>
#include <vector>

#include "read/keras/config/architecture.h"

namespace netlift::keras {

/// The parameters of a layer's `call` in Keras 3, in order, for naming its positional arguments.
/// The first is the layer's inputs. Keras 2 needs no such list, because it saves every argument but
/// the first by name.
std::vector<std::string_view> call_parameters(const Layer& layer);

/// True if this is what some layer's `call` names its first parameter.
bool is_inputs_parameter(std::string_view parameter);

}  // namespace netlift::keras
