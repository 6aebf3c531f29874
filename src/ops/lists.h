#pragma once

#include "graph/op.h"
#include "tensor/extents.h"
#include "tensor/list.h"

// Lists of tensors, in which loops collect their results. A list is a value: no operator changes
// one. Its Fact says nothing about its items, so an operator that takes items out declares their
// dtype and what is known of their shape, and a run checks that. An unset item reads as zeros.
//
// The runtime runs them without allocating. An operator that gives a list has `make`, which takes
// its memory from a pool. One that gives a tensor has `result_sizes`, so that the runtime can hand
// `run` a tensor that it already has.

namespace netlift::ops {

/// The most items in a list.
inline constexpr std::int64_t max_list_length = 1 << 20;

inline constexpr Traits list_traits{.takes_unranked = true, .takes_lists = true, .folds = false};

/// (count) -> a list of that many unset items.
struct ListCreate {
  static constexpr std::string_view name = "ListCreate";
  static constexpr Traits traits = list_traits;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Tensor make(Inputs in, ListPool& pool) const;
  void run(Inputs in, Outputs out) const;
};

/// (x) -> the list of x[0], x[1], ...
struct ListFromTensor {
  static constexpr std::string_view name = "ListFromTensor";
  static constexpr Traits traits = list_traits;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Tensor make(Inputs in, ListPool& pool) const;
  void run(Inputs in, Outputs out) const;
};

/// (list, index, x) -> the list with x at that index.
struct ListSet {
  static constexpr std::string_view name = "ListSet";
  static constexpr Traits traits = list_traits;
  /// An index past the end lengthens the list; otherwise it is an error.
  bool grows = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Tensor make(Inputs in, ListPool& pool) const;
  void run(Inputs in, Outputs out) const;
};

/// (list, index, x?) -> the list with x inserted at that index, or else without that item.
struct ListSplice {
  static constexpr std::string_view name = "ListSplice";
  static constexpr Traits traits = list_traits;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Tensor make(Inputs in, ListPool& pool) const;
  void run(Inputs in, Outputs out) const;
};

/// (list) -> its number of items, as an int64 scalar.
struct ListLength {
  static constexpr std::string_view name = "ListLength";
  static constexpr Traits traits = list_traits;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Extents result_sizes(Inputs in) const;
  void run(Inputs in, Outputs out) const;
};

/// (list, index) -> that item.
struct ListGet {
  static constexpr std::string_view name = "ListGet";
  static constexpr Traits traits = list_traits;
  DType dtype;
  Shape item = Shape::unranked();

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Extents result_sizes(Inputs in) const;
  void run(Inputs in, Outputs out) const;
};

/// (list) -> its items stacked along a new axis, or joined along one of their own.
struct ListJoin {
  static constexpr std::string_view name = "ListJoin";
  static constexpr Traits traits = list_traits;
  DType dtype;
  Shape item = Shape::unranked();
  bool stacks = true;
  std::int64_t axis = 0;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  Extents result_sizes(Inputs in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
