#pragma once

#include <cstdint>
#include <vector>

#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/shapes.h"
#include "ops/gather_nd.h"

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

}  // namespace netlift::paddle
