#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace netlift::keras {

/// Returns the architecture, in JSON, with a Rescaling layer inserted after each input. The inputs
/// keep their names and the weights keep their order, so the model's weights still load.
std::string with_rescaled_inputs(std::span<const std::byte> architecture, double scale);

}  // namespace netlift::keras
