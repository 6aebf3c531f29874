#pragma once

#include <optional>
#include <string>

#include "netlift/model.h"

namespace netlift {

/// A layer that draws random numbers for the model's outputs, as a message names it.
std::optional<std::string> random_layer(const Model& model);

}  // namespace netlift
