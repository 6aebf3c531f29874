#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/shapes.h"
#include "ops/gather_nd.h"
#include "ops/window.h"
#include "read/paddle/ops/op_reader.h"

// Recipes that several families of Paddle's ops share, and that no other reader needs.
namespace netlift::paddle {

/// The absolute value of real or complex numbers.
Wire magnitude(Wire x);
/// Integers as float32, in which Paddle computes functions such as sqrt of them.
Wire as_float(Wire x);
/// Paddle's softmax first raises every logit to at least the largest one minus 64.
inline Wire with_softmax_floor(Wire x, std::int64_t axis) {
  return maximum(x, reduce(Reduction::max, x, {axis}, true) - 64);
}
/// Repeats each index i lengths[i] times, as int64: [2, 0, 1] gives [0, 0, 2].
Wire repeated_indices(Wire lengths);
/// Each of the tensors in the shape to which they all broadcast.
std::vector<Wire> broadcast_together(std::vector<Wire> tensors);
/// x with its slices at these positions along `axis` updated, in order, by the slices of `values`.
Wire put_slices(Wire x, std::int64_t axis, Wire positions, Wire values,
                ops::ScatterND::Update update = ops::ScatterND::Update::replace);

// The rest are defined with the family of ops that each belongs to.

/// The slice op of a protobuf program, where its input is a tensor array.
Wire slice_of_array(OpReader& op);

/// The op's strides, dilations and padding, for a kernel of these sizes.
ops::Window window_of(OpReader& op, std::span<const std::int64_t> kernel);

/// Calls `build` with a window whose SAME padding is replaced by explicit amounts. Those may depend
/// on the size of the first operand, [batch, spatial..., channels], so the call may be deferred.
/// The result has the same layout, with `channels` channels.
Wire with_explicit_padding(
    const ops::Window& window, const Integers& kernel, const std::vector<Wire>& operands,
    const Dim& channels,
    const std::function<Wire(const ops::Window&, const std::vector<Wire>&)>& build);

/// The starts and the ends of an op that reads or writes a slice of x, with Python's meaning.
/// Along the `dropped` axes it takes one element.
std::pair<Wire, Wire> slice_bounds(OpReader& op, Wire x, const ops::Slice& slice,
                                   const Axes& dropped);

}  // namespace netlift::paddle
