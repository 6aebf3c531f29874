#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace netlift::keras {

/// An architecture in JSON, with a Rescaling layer after each input. The inputs keep their names,
/// and the weights their order.
std::string with_rescaled_inputs(std::span<const std::byte> architecture, double scale);

}  // namespace netlift::keras
