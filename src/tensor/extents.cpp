#include "tensor/extents.h"

#include <algorithm>

namespace netlift {

std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "the size ", a, " + ", b, " is too large");
  return sum;
}

std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result), "the size ", a, " x ", b, " is too large");
  return result;
}

std::int64_t product(std::span<const std::int64_t> sizes) {
  std::int64_t result = 1;
  for (const std::int64_t size : sizes) result = checked_multiply(result, size);
  return result;
}

void check_limits(DType dtype, std::span<const std::int64_t> shape) {
  require(shape.size() <= Tensor::max_rank, "a tensor has at most ", Tensor::max_rank,
          " axes, not ", shape.size());
  // A size of 0 counts as 1 here. Otherwise an empty tensor could have other sizes so large that a
  // product of some of them, such as a stride, would overflow.
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t size : shape) {
    require(size >= 0, "the shape ", shape, " has a negative size");
    require(size <= Tensor::max_bytes / bytes, ErrorKind::limit, "a ", dtype, " tensor of shape ",
            shape, " is past the limit of ", Tensor::max_bytes >> 30, " GiB");
    bytes *= std::max<std::int64_t>(size, 1);
  }
}

Extents strides_of(std::span<const std::int64_t> shape) {
  Extents strides(shape);
  std::int64_t stride = 1;
  for (int axis = strides.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride = checked_multiply(stride, shape[axis]);
  }
  return strides;
}

Extents broadcast_strides(std::span<const std::int64_t> shape, int rank) {
  const Extents own = strides_of(shape);
  Extents strides = Extents::zeros(rank - own.size());
  for (int axis = 0; axis < own.size(); ++axis) strides.push_back(shape[axis] == 1 ? 0 : own[axis]);
  return strides;
}

AxisSplit split_at(std::span<const std::int64_t> shape, int axis) {
  return {product(shape.first(axis)), shape[axis], product(shape.subspan(axis + 1))};
}

int resolve_axis(std::int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "axis ", axis, " does not exist in a tensor of ", rank,
          rank == 1 ? " axis" : " axes");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace netlift
