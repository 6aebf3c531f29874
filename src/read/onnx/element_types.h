#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "netlift/dtype.h"

namespace netlift::onnx {

/// The dtype for a value of ONNX's TensorProto.DataType, if netlift has one.
std::optional<DType> find_dtype(std::int64_t element_type);

/// The same, but it fails for a type that netlift lacks.
DType dtype_from(std::int64_t element_type);

/// The value of TensorProto.DataType for a dtype.
int element_type_of(DType dtype);

/// The message that says that netlift has no tensors of this type.
std::string unsupported_type_message(std::int64_t element_type);

}  // namespace netlift::onnx
