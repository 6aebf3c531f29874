#pragma once

#include <cstdint>
#include <span>

#include "netlift/tensor.h"
#include "tensor/extents.h"

namespace netlift {

/// Changes a Tensor in place, which its public interface does not allow. The runtime uses this to
/// keep one handle from run to run, because making a new one would allocate. Every copy of the
/// handle sees the change, so nobody else may hold one.
struct TensorAccess {
  /// The tensor's memory must be large enough for the new shape.
  static void resize(Tensor& tensor, std::span<const std::int64_t> sizes) {
    Tensor::Array& array = *tensor.array_;
    array.shape.assign(sizes.begin(), sizes.end());
    array.size = product(sizes);
    array.byte_count = array.size * size_of(array.dtype);
  }

  /// Points a view at other memory of the same size.
  static void repoint(Tensor& view, void* data) { view.array_->data = data; }
};

}  // namespace netlift
