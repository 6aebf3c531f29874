#pragma once

#include <bitset>
#include <cstdint>
#include <span>

#include "base/fail.h"
#include "graph/op.h"
#include "tensor/extents.h"

// Helpers for the operators' type rules, shape rules and reference code.

namespace netlift::ops {

/// The dtype that the inputs from `begin` up to `end` share. Fails if they differ.
DType common_dtype(Facts in, int begin, int end);

/// The dtype that the first `count` inputs share. Fails unless it is a float type.
DType float_dtype(Facts in, int count);

/// Fails unless the input holds integers. `what` names them in the error, such as "indices".
void require_integers(const Fact& input, std::string_view what);

/// Fails unless the input is bool.
void require_condition(const Fact& input);

using AxisSet = std::bitset<Tensor::max_rank>;

/// The set of these axes, with negative ones resolved. Fails if one is out of range or named twice.
AxisSet axis_set(std::span<const std::int64_t> axes, int rank);

/// The elements of an integer input, of which there must be `count`. `what` names them in errors.
std::vector<Dim> sizes_in(const Fact& input, std::size_t count, std::string_view what);

/// A shape split for a reduction. `kept` is the shape with the reduced axes set to 1, and `taken`
/// is the shape with all the other axes set to 1.
struct AxisPartition {
  Extents kept;
  Extents taken;
};
AxisPartition partition(const Tensor& tensor, std::span<const std::int64_t> axes);

/// True if an optional input is present.
inline bool has_input(Inputs in, std::size_t index) { return index < in.size() && in[index]; }

/// Checks an index into `size` entries, and turns a negative one into a plain one if it may wrap.
std::int64_t resolve_index(std::int64_t index, std::int64_t size, bool wraps_negative);

/// Stores `result` in an operator's output: copies it if the output is allocated, else shares it.
void set_output(const Tensor& result, Tensor& output);

/// The sizes before the last two axes, which hold the matrices.
inline std::span<const std::int64_t> batch_sizes(const Tensor& matrices) {
  return std::span(matrices.shape()).first(matrices.rank() - 2);
}

}  // namespace netlift::ops
