#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tensor/extents.h"

namespace netlift {

/// Iterates over one shape in `count` arrays at once, each with its own strides, like NumPy's
/// nditer. Adjacent axes are merged where the strides allow, so that the innermost loop, called a
/// row, is as long as possible.
template <std::size_t count>
class StridedWalk {
 public:
  using Offsets = std::array<std::int64_t, count>;

  StridedWalk(const Extents& shape, const std::array<Extents, count>& strides) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      bool continues_row = true;
      for (std::size_t i = 0; i < count; ++i) {
        continues_row = continues_row && steps_[i] == strides[i][axis] * shape[axis];
      }
      if (!continues_row && length_ != 1) {
        rows_.push_back(length_);
        for (std::size_t i = 0; i < count; ++i) row_strides_[i].push_back(steps_[i]);
        length_ = 1;
      }
      length_ *= shape[axis];
      for (std::size_t i = 0; i < count; ++i) steps_[i] = strides[i][axis];
    }
  }

  /// The number of elements in a row, and the stride along a row in each array.
  std::int64_t length() const { return length_; }
  const Offsets& steps() const { return steps_; }

  /// Calls `visit(offsets)` with where each row starts in each array.
  template <class Visit>
  void for_each_row(Visit&& visit) const {
    if (length_ == 0) return;
    for_each_position(rows_, [&](const Extents& position) {
      Offsets offsets{};
      for (std::size_t i = 0; i < count; ++i) offsets[i] = offset_of(position, row_strides_[i]);
      visit(offsets);
    });
  }

  /// Calls `visit(offsets)` with where each element is in each array.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for_each_row([&](Offsets offsets) {
      for (std::int64_t index = 0; index < length_; ++index) {
        visit(std::as_const(offsets));
        for (std::size_t i = 0; i < count; ++i) offsets[i] += steps_[i];
      }
    });
  }

 private:
  Extents rows_;
  std::array<Extents, count> row_strides_;
  std::int64_t length_ = 1;
  Offsets steps_{};
};

/// A strided part of a tensor: the index of its first element and its strides, both in elements.
struct Region {
  std::int64_t offset = 0;
  Extents strides;
};

/// Copies a block of `shape` from a region of one tensor to a region of another of its dtype.
void copy_region(const Extents& shape, const Tensor& from, const Region& source, Tensor& to,
                 const Region& target);

/// Fills the whole of `to` from a region of `from`.
void copy_region(const Tensor& from, const Region& source, Tensor& to);

}  // namespace netlift
