#include "read/tensorflow/file/tensors.h"

#include <algorithm>

#include "base/fail.h"
#include "netlift/tensorflow.pb.h"
#include "read/protobuf/parse.h"
#include "tensor/extents.h"

namespace netlift::tensorflow {
namespace {

// The number of a reference type, such as DT_FLOAT_REF, is that of its base type plus this.
constexpr int reference_offset = 100;

template <class Stored, class List>
std::string packed(const List& values) {
  std::string bytes(values.size() * sizeof(Stored), '\0');
  for (int index = 0; index < values.size(); ++index) {
    const auto value = static_cast<Stored>(values[index]);
    std::memcpy(&bytes[index * sizeof(Stored)], &value, sizeof(Stored));
  }
  return bytes;
}

std::string listed_bytes(const schema::Tensor& tensor, DType dtype) {
  switch (dtype) {
    case DType::float32: return packed<float>(tensor.float_val());
    case DType::float16:
    case DType::bfloat16: return packed<std::uint16_t>(tensor.half_val());
    case DType::float64: return packed<double>(tensor.double_val());
    case DType::complex64: return packed<float>(tensor.scomplex_val());
    case DType::int8:
    case DType::uint8: return packed<std::uint8_t>(tensor.int_val());
    case DType::int16:
    case DType::uint16: return packed<std::uint16_t>(tensor.int_val());
    case DType::int32: return packed<std::int32_t>(tensor.int_val());
    case DType::int64: return packed<std::int64_t>(tensor.int64_val());
    case DType::uint32: return packed<std::uint32_t>(tensor.uint32_val());
    case DType::uint64: return packed<std::uint64_t>(tensor.uint64_val());
    default: return packed<bool>(tensor.bool_val());
  }
}

// A TensorProto may list fewer values than its shape needs. The last then repeats, and no values at
// all mean zeros.
Tensor repeat_last_value(const Tensor& values, const std::vector<std::int64_t>& shape) {
  Tensor tensor(values.dtype(), shape);
  if (values.size() == 0) return tensor;
  const std::span<const std::byte> last = values.bytes().last(size_of(values.dtype()));
  auto place = std::ranges::copy(values.bytes(), tensor.bytes().begin()).out;
  while (place != tensor.bytes().end()) place = std::ranges::copy(last, place).out;
  return tensor;
}

}  // namespace

std::optional<DType> dtype_for(std::int64_t type) {
  // A quantised type is stored as the integer of its width.
  switch (type > reference_offset ? type - reference_offset : type) {
    case schema::DT_FLOAT: return DType::float32;
    case schema::DT_HALF: return DType::float16;
    case schema::DT_BFLOAT16: return DType::bfloat16;
    case schema::DT_DOUBLE: return DType::float64;
    case schema::DT_COMPLEX64: return DType::complex64;
    case schema::DT_INT8:
    case schema::DT_QINT8: return DType::int8;
    case schema::DT_INT16:
    case schema::DT_QINT16: return DType::int16;
    case schema::DT_INT32:
    case schema::DT_QINT32: return DType::int32;
    case schema::DT_INT64: return DType::int64;
    case schema::DT_UINT8:
    case schema::DT_QUINT8: return DType::uint8;
    case schema::DT_UINT16:
    case schema::DT_QUINT16: return DType::uint16;
    case schema::DT_UINT32: return DType::uint32;
    case schema::DT_UINT64: return DType::uint64;
    case schema::DT_BOOL: return DType::boolean;
    default: return std::nullopt;
  }
}

DType dtype_from(std::int64_t type) {
  if (const std::optional<DType> dtype = dtype_for(type)) return *dtype;
  fail(ErrorKind::unsupported, "tensors of ", type_name(type), " are not supported");
}

std::string type_name(std::int64_t type) {
  std::string name(schema::Type_Name(static_cast<schema::Type>(type)));
  if (name.empty()) return text("type ", type);
  return name;
}

Shape decode_shape(const schema::Shape& shape) {
  if (shape.unknown_rank()) return Shape::unranked();
  std::vector<Dim> dims;
  for (const schema::Shape::Axis& axis : shape.dim()) {
    dims.push_back(axis.size() < 0 ? Dim::unknown() : axis.size());
  }
  return dims;
}

Constant decode_tensor(schema::Tensor& tensor, const protobuf::LargeFields& large_fields) {
  const DType dtype = dtype_from(tensor.dtype());
  const std::vector<std::int64_t> shape = decode_shape(tensor.tensor_shape()).sizes();
  check_limits(dtype, shape);
  if (tensor.tensor_content_in_file() != 0) {
    return Constant::from_file(dtype, shape, large_fields.at(tensor.tensor_content_in_file()));
  }
  if (!tensor.tensor_content().empty()) {
    return protobuf::adopt_bytes(dtype, shape, std::move(*tensor.mutable_tensor_content()));
  }
  std::string bytes = listed_bytes(tensor, dtype);
  const auto count = static_cast<std::int64_t>(bytes.size() / size_of(dtype));
  if (count >= product(shape)) return protobuf::adopt_bytes(dtype, shape, std::move(bytes));
  return Constant::derived(
      dtype, shape, {protobuf::adopt_bytes(dtype, {count}, std::move(bytes))},
      [shape](std::span<const Tensor> in) { return repeat_last_value(in[0], shape); });
}

}  // namespace netlift::tensorflow
