#pragma once

#include <cstdint>
#include <optional>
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

}  // namespace netlift
