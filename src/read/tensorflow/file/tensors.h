#pragma once

#include "read/protobuf/large_fields.h"
#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

namespace schema {
class Shape;
class Tensor;
}  // namespace schema

/// A negative size is unknown.
Shape decode_shape(const schema::Shape& shape);

/// Moves the elements out of `tensor`. Fails if netlift lacks the dtype, or if they do not match
/// the shape.
Constant decode_tensor(schema::Tensor& tensor, const protobuf::LargeFields& large_fields);

}  // namespace netlift::tensorflow
