#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "netlift/dtype.h"

namespace netlift {

/// A dense array in row-major order.
///
/// A Tensor is a handle, like a NumPy array: copying it is cheap, allocates nothing and shares the
/// elements. `clone()` copies them.
class NETLIFT_API Tensor {
 public:
  /// The most axes that a tensor can have.
  static constexpr std::size_t max_rank = 12;
  /// The most bytes that one tensor can hold.
  static constexpr std::int64_t max_bytes = std::int64_t{1} << 36;

  /// A null tensor: it converts to false and must not be read.
  Tensor() = default;

  /// A tensor of zeros. Throws if the shape is negative or past the limits above.
  Tensor(DType dtype, std::vector<std::int64_t> shape);

  /// A tensor whose elements the caller will write.
  static Tensor uninitialized(DType dtype, std::vector<std::int64_t> shape);

  /// A copy of `values`, which must be as many as the shape holds.
  template <class T>
  static Tensor copy_of(const std::vector<std::int64_t>& shape, std::span<const T> values) {
    Tensor tensor = uninitialized(dtype_of<T>(), shape);
    tensor.require_size(values.size());
    std::copy(values.begin(), values.end(), tensor.values<T>().begin());
    return tensor;
  }

  /// A copy of a list of values: `Tensor::of<float>({1, 2}, {0.5F, 2.0F})`.
  template <class T>
  static Tensor of(const std::vector<std::int64_t>& shape, std::initializer_list<T> values) {
    return copy_of<T>(shape, values);
  }

  /// A view of memory that the caller keeps alive, or that `owner` does. Nothing is copied.
  /// `data` must be aligned for the element type.
  static Tensor view(DType dtype, std::vector<std::int64_t> shape, void* data,
                     std::shared_ptr<const void> owner = nullptr);

  explicit operator bool() const { return array_ != nullptr; }

  DType dtype() const { return array_->dtype; }
  const std::vector<std::int64_t>& shape() const { return array_->shape; }
  int rank() const { return static_cast<int>(array_->shape.size()); }
  /// The number of elements.
  std::int64_t size() const { return array_->size; }

  /// The elements. Throws unless T is the tensor's element type.
  template <class T>
  std::span<const T> values() const {
    require_dtype(dtype_of<T>());
    return {static_cast<const T*>(array_->data), static_cast<std::size_t>(size())};
  }
  template <class T>
  std::span<T> values() {
    require_dtype(dtype_of<T>());
    return {static_cast<T*>(array_->data), static_cast<std::size_t>(size())};
  }

  /// The elements' memory.
  std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(array_->data), array_->byte_count};
  }
  std::span<std::byte> bytes() {
    return {static_cast<std::byte*>(array_->data), array_->byte_count};
  }

  /// The same elements, shared, under another shape of the same size.
  Tensor reshaped(std::vector<std::int64_t> shape) const;

  /// A copy with elements of its own.
  Tensor clone() const;

  /// A copy in another element type. Floats round to the nearest float; towards an integer type
  /// they lose their fraction and saturate, and NaN gives 0. Integers wrap, as in NumPy.
  Tensor cast(DType dtype) const;

  /// True if no other handle or view refers to this tensor.
  bool is_sole_handle() const { return array_.use_count() == 1; }

 private:
  friend struct TensorAccess;
  struct Array {
    DType dtype;
    std::vector<std::int64_t> shape;
    std::int64_t size;
    std::size_t byte_count;
    void* data;
    std::shared_ptr<const void> owner;
  };

  void require_dtype(DType wanted) const;
  void require_size(std::size_t given) const;

  std::shared_ptr<Array> array_;
};

}  // namespace netlift
