#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "tensor/dim.h"

namespace netlift {

/// The sizes of a tensor's axes, any of which may be free. Even their number may be unknown.
class Shape {
 public:
  /// A scalar's shape.
  Shape() = default;
  Shape(std::vector<Dim> dims) : dims_(std::move(dims)) {}
  Shape(std::initializer_list<Dim> dims) : dims_(dims) {}
  Shape(const std::vector<std::int64_t>& sizes) : dims_(sizes.begin(), sizes.end()) {}
  /// A shape whose rank is unknown.
  static Shape unranked();
  /// A shape of this rank whose sizes are all unknown.
  static Shape unknown(std::int64_t rank);

  bool is_ranked() const { return ranked_; }
  /// True if every size is a number.
  bool is_fixed() const;
  /// This shape with every free size unknown.
  Shape without_symbols() const;

  /// This and all the following members fail on an unranked shape.
  const std::vector<Dim>& dims() const;
  int rank() const { return static_cast<int>(dims().size()); }
  /// A negative axis counts from the back. Fails if there is no such axis.
  const Dim& operator[](std::int64_t axis) const;
  /// This shape with one size changed.
  Shape with(std::int64_t axis, Dim size) const;
  /// The axes from `begin` up to `end`.
  Shape part(int begin, int end) const;
  /// The number of elements.
  Dim size() const;
  /// The sizes of a fixed shape. Fails if one is free.
  std::vector<std::int64_t> sizes() const;

  /// True only if the two are provably equal.
  friend bool operator==(const Shape& a, const Shape& b) {
    return a.ranked_ && b.ranked_ && a.dims_ == b.dims_;
  }

 private:
  std::vector<Dim> dims_;
  bool ranked_ = true;
};

/// The axes of `a`, then those of `b`.
Shape join(const Shape& a, const Shape& b);

/// False only if the two are provably different.
bool may_equal(const Shape& a, const Shape& b);

/// True if a tensor of these sizes has this shape, whatever its free sizes stand for.
bool may_have_sizes(const Shape& shape, std::span<const std::int64_t> sizes);

/// The shape of an elementwise result, by NumPy's rule. Fails if the two cannot broadcast.
Shape broadcast(const Shape& a, const Shape& b);

/// Formats a shape like "[batch, 224, 224, 3]".
std::string to_string(const Shape& shape);

}  // namespace netlift
