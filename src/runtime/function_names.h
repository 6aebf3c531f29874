#pragma once

#include <string_view>

#include "tensor/elementwise.h"

namespace netlift::runtime {

/// How a step's description names a function that the kernels have.
std::string_view name_of(const Activation& activation);
std::string_view name_of(UnaryFunction function);
std::string_view name_of(BinaryFunction function);

}  // namespace netlift::runtime
