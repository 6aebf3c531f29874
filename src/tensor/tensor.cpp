#include "netlift/tensor.h"

#include <new>

#include "base/allocate.h"
#include "base/budget.h"
#include "base/fail.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

std::size_t checked_byte_count(DType dtype, const std::vector<std::int64_t>& shape) {
  check_limits(dtype, shape);
  return product(shape) * size_of(dtype);
}

}  // namespace

Tensor::Tensor(DType dtype, std::vector<std::int64_t> shape)
    : Tensor(uninitialized(dtype, std::move(shape))) {
  std::fill(bytes().begin(), bytes().end(), std::byte{});
}

Tensor Tensor::uninitialized(DType dtype, std::vector<std::int64_t> shape) {
  require(dtype != DType::list, "expected a tensor but found a list of tensors");
  const std::size_t bytes = checked_byte_count(dtype, shape);
  if (Budget::is_present() && std::cmp_greater(bytes, Budget::maximum(&Limits::tensor))) {
    fail(ErrorKind::limit,
         Budget::refusal(&Limits::tensor, text("a ", dtype, " tensor of shape ", shape)));
  }
  const std::shared_ptr<std::byte> memory = allocate(bytes);
  return view(dtype, std::move(shape), memory.get(), memory);
}

Tensor Tensor::view(DType dtype, std::vector<std::int64_t> shape, void* data,
                    std::shared_ptr<const void> owner) {
  const std::size_t byte_count = checked_byte_count(dtype, shape);
  const std::int64_t size = product(shape);
  require(data != nullptr || size == 0, "the tensor's data is NULL");
  Tensor tensor;
  tensor.array_ = std::make_shared<Array>(
      Array{dtype, std::move(shape), size, byte_count, data, std::move(owner)});
  return tensor;
}

Tensor Tensor::reshaped(std::vector<std::int64_t> shape) const {
  require(product(shape) == size(), "cannot reshape ", this->shape(), " to ", shape);
  return view(dtype(), std::move(shape), array_->data, array_);
}

Tensor Tensor::clone() const { return cast(dtype()); }

Tensor Tensor::cast(DType dtype) const {
  Tensor result = uninitialized(dtype, shape());
  convert(*this, result);
  return result;
}

void Tensor::require_dtype(DType wanted) const {
  require(dtype() == wanted, "the tensor holds ", dtype(), ", not ", wanted);
}

void Tensor::require_size(std::size_t given) const {
  require(std::cmp_equal(given, size()), "the shape ", shape(), " holds ", size(), " values but ",
          given, " were given");
}

}  // namespace netlift
