#pragma once

#include <utility>

#include "read/paddle/ops/op_reader.h"

namespace netlift::paddle {

/// The starts and the ends of an op that reads or writes a slice of x, with Python's meaning.
/// Along the `dropped` axes it takes one element.
std::pair<Wire, Wire> slice_bounds(OpReader& op, Wire x, const ops::Slice& slice,
                                   const Axes& dropped);

}  // namespace netlift::paddle
