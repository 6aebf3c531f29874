#pragma once

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

namespace schema {
class Shape;
class Tensor;
}  // namespace schema

/// A negative size is unknown.
Shape decode_shape(const schema::Shape& shape);

/// Takes the numbers out of `tensor`. Fails if netlift has no such dtype or they do not fit.
Constant decode_tensor(schema::Tensor& tensor);

}  // namespace netlift::tensorflow
