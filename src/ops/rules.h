#pragma once

#include <bitset>
#include <cstdint>
#include <span>

#include "base/fail.h"
#include "graph/op.h"
#include "tensor/extents.h"

// What the operators' type and shape rules have in common.

namespace netlift::ops {

/// The dtype that the inputs from `begin` up to `end` share. Fails if they differ.
DType common_dtype(Facts in, int begin, int end);

/// The same for the first `count` inputs, which must be floats.
DType float_dtype(Facts in, int count);

using AxisSet = std::bitset<Tensor::max_rank>;

/// The axes counted from the front. Fails if one is out of range or named twice.
AxisSet axis_set(std::span<const std::int64_t> axes, int rank);

/// The elements of an integer input, of which there must be `count`. `what` names them in errors.
std::vector<Dim> sizes_in(const Fact& input, std::size_t count, std::string_view what);

/// A tensor's shape in two parts: `kept` has size 1 along the axes, and `taken` along the others.
struct AxisPartition {
  Extents kept;
  Extents taken;
};
AxisPartition partition(const Tensor& tensor, std::span<const std::int64_t> axes);

/// Makes `result` an operator's output: by copying, if the output arrived allocated.
void deliver(const Tensor& result, Tensor& output);

/// The sizes between the first axis and the last.
inline std::span<const std::int64_t> spatial_sizes(const Tensor& tensor) {
  return std::span(tensor.shape()).subspan(1, tensor.rank() - 2);
}

}  // namespace netlift::ops
