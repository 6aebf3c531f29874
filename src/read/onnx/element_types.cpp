#include "read/onnx/element_types.h"

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace netlift::onnx {
namespace {

// Indexed by ONNX's TensorProto.DataType, and spelled as `dtype_named` expects.
constexpr auto names = std::to_array<std::string_view>(
    {"undefined",      "float32",  "uint8",        "int8",           "uint16",
     "int16",          "int32",    "int64",        "string",         "bool",
     "float16",        "float64",  "uint32",       "uint64",         "complex64",
     "complex128",     "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
     "float8e5m2fnuz", "uint4",    "int4",         "float4e2m1",     "float8e8m0",
     "uint2",          "int2"});

std::string name_of_type(std::int64_t element_type) {
  const bool is_known = element_type >= 0 && element_type < std::ssize(names);
  return is_known ? text(names[element_type]) : text("element type ", element_type);
}

}  // namespace

std::optional<DType> find_dtype(std::int64_t element_type) {
  return dtype_named(name_of_type(element_type));
}

DType dtype_from(std::int64_t element_type) {
  const std::optional<DType> dtype = find_dtype(element_type);
  if (!dtype) fail(ErrorKind::unsupported, unsupported_type_message(element_type));
  return *dtype;
}

int element_type_of(DType dtype) {
  return static_cast<int>(std::ranges::find(names, name_of(dtype)) - names.begin());
}

std::string unsupported_type_message(std::int64_t element_type) {
  return text("tensors of ", name_of_type(element_type), " are not supported");
}

}  // namespace netlift::onnx
