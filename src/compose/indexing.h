#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "compose/wire.h"

namespace netlift {

/// `i`: takes one position and drops the axis.
struct Pick {
  Size position;
};
/// `begin:end:step`.
struct Span {
  std::optional<Size> begin;
  std::optional<Size> end;
  std::int64_t step = 1;
};
/// `None`: a new axis of size 1.
struct NewAxis {};
/// `...`: all the axes that the other subscripts leave.
struct Ellipsis {};

using Subscript = std::variant<Pick, Span, NewAxis, Ellipsis>;

/// NumPy's basic indexing, `x[subscripts...]`. The rank of x need not be known.
Wire index(Wire x, const std::vector<Subscript>& subscripts);

/// One element of a list of integers, as a number if it is known.
Size size_at(Wire sizes, std::int64_t index);

inline constexpr std::string_view strided_slice_masks =
    "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask";
/// TensorFlow's StridedSlice. `mask` gives the value of one of its five masks by name, such as
/// "begin_mask". A reader must list `strided_slice_masks` as read, since a mask may never be asked
/// for.
Wire strided_slice(Wire x, Wire begins, Wire ends, const Axes& steps,
                   const std::function<std::int64_t(std::string_view)>& mask);

/// TensorFlow's Slice of the first `rank` axes: `sizes` elements from `begins` on. A size of -1
/// takes the rest of its axis.
Wire slice_by_sizes(Wire x, Wire begins, Wire sizes, std::int64_t rank);

/// XLA's DynamicUpdateSlice: x with `block` written at `begins`, which are clamped so that it fits.
Wire with_block(Wire x, Wire block, Wire begins);

}  // namespace netlift
