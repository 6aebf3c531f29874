#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "base/fail.h"
#include "netlift/tensor.h"

namespace netlift {

/// One integer per axis (sizes, strides or a position), stored inline so that it never allocates.
class Extents {
 public:
  Extents() = default;
  Extents(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }
  Extents(const std::vector<std::int64_t>& values) : Extents(std::span(values)) {}
  static Extents zeros(int count) {
    Extents result;
    while (result.size() < count) result.push_back(0);
    return result;
  }

  void push_back(std::int64_t value) {
    require(size_ < static_cast<int>(values_.size()), "a tensor has at most ", Tensor::max_rank,
            " axes");
    values_[size_++] = value;
  }

  int size() const { return size_; }
  std::int64_t& operator[](int axis) { return values_[axis]; }
  std::int64_t operator[](int axis) const { return values_[axis]; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + size_; }

 private:
  std::array<std::int64_t, Tensor::max_rank> values_{};
  int size_ = 0;
};

/// a + b and a * b, failing on overflow. Use them for sizes that come from a file.
std::int64_t checked_add(std::int64_t a, std::int64_t b);
std::int64_t checked_multiply(std::int64_t a, std::int64_t b);

/// a / b rounded down, and rounded up, for b > 0.
constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return a / b + (a % b > 0 ? 1 : 0);
}

/// The product of the sizes. Fails on overflow.
std::int64_t product(std::span<const std::int64_t> sizes);

/// Fails unless a tensor of this type and shape is within Tensor's limits.
void check_limits(DType dtype, std::span<const std::int64_t> shape);

/// The strides of a row-major array, in elements.
Extents strides_of(std::span<const std::int64_t> shape);

/// The strides of `shape` when it is broadcast to `rank` axes: 0 along each broadcast axis.
Extents broadcast_strides(std::span<const std::int64_t> shape, int rank);

/// The flat index of `position` in an array with these strides.
inline std::int64_t offset_of(const Extents& position, const Extents& strides) {
  std::int64_t offset = 0;
  for (int axis = 0; axis < position.size(); ++axis) offset += position[axis] * strides[axis];
  return offset;
}

/// Calls `visit(position)` for every position in `shape`, in row-major order.
template <class Visit>
void for_each_position(const Extents& shape, Visit&& visit) {
  if (product(shape) == 0) return;
  Extents position = Extents::zeros(shape.size());
  for (;;) {
    visit(std::as_const(position));
    int axis = shape.size() - 1;
    while (axis >= 0 && ++position[axis] == shape[axis]) position[axis--] = 0;
    if (axis < 0) return;
  }
}

/// A row-major array seen as [outer, length, inner] around one axis.
struct AxisSplit {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;

  /// A lane is the `length` elements along the axis at one outer and one inner position.
  std::int64_t lanes() const { return outer * inner; }
  /// The flat index of element `index` of a lane.
  std::int64_t at(std::int64_t lane, std::int64_t index) const {
    return (lane / inner * length + index) * inner + lane % inner;
  }
};
AxisSplit split_at(std::span<const std::int64_t> shape, int axis);

/// Turns a negative axis, which counts from the back, into a plain one. Fails if out of range.
int resolve_axis(std::int64_t axis, int rank);

}  // namespace netlift
