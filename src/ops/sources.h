#pragma once

#include <cstdint>
#include <span>

#include "ops/pad.h"
#include "ops/slice.h"
#include "tensor/strided.h"

// Where the elements of a Slice's or a Pad's output come from. The reference code and the back
// ends share these rules.

namespace netlift::ops {

/// The region of the input that a Slice copies. `input` and `output` are the two shapes.
Region sliced_region(const Slice& slice, std::span<const std::int64_t> input, const Tensor& begins,
                     std::span<const std::int64_t> output);

/// Maps `index`, which may lie in the padding, to the index of the input element that is copied
/// there. `mode` is any but `constant`.
std::int64_t padding_source(Pad::Mode mode, std::int64_t index, std::int64_t size);

}  // namespace netlift::ops
