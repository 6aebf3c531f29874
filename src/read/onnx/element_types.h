#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "netlift/dtype.h"

namespace netlift::onnx {

/// The dtype that ONNX's number stands for, if netlift has it.
std::optional<DType> find_dtype(std::int64_t element_type);

/// The same, but it fails for a type that netlift lacks.
DType dtype_from(std::int64_t element_type);

/// ONNX's number for a dtype.
int element_type_of(DType dtype);

/// Says that netlift has no tensors of this type.
std::string lack_of(std::int64_t element_type);

}  // namespace netlift::onnx
