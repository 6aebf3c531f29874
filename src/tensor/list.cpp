#include "tensor/list.h"

#include "base/fail.h"

namespace netlift {

// A list is a tensor whose data pointer is a vector of tensors. Its shape is [0], so that code
// which copies a tensor's bytes never copies that vector's.
Tensor make_list(std::vector<Tensor> items) {
  const auto owner = std::make_shared<std::vector<Tensor>>(std::move(items));
  return Tensor::view(DType::list, {0}, owner.get(), owner);
}

const std::vector<Tensor>& items_of(const Tensor& list) {
  require(list.dtype() == DType::list, "expected a list of tensors but found ", list.dtype());
  return *reinterpret_cast<const std::vector<Tensor>*>(list.bytes().data());
}

}  // namespace netlift
