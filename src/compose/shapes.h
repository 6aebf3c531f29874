#pragma once

#include <cstdint>

#include "compose/wire.h"

// Reading and changing the shape of a tensor whose sizes, or even rank, may be unknown.

namespace netlift {

/// All of x's sizes, as an int64 list.
Wire shape_of(Wire x);
/// x's sizes before `axis`. For an axis counted from the front, the list has a known length even
/// if the rank of x is unknown.
Wire leading_sizes(Wire x, std::int64_t axis);
/// A tensor of these sizes that holds one number.
Wire full(Wire sizes, DType dtype, double value);

/// x, which must have this rank. If its rank is not known yet, each run checks it.
Wire with_rank(Wire x, int rank);
/// x with `count` more axes of size 1 at the end.
Wire with_trailing_axes(Wire x, int count);
/// `y` with axes of size 1 appended or dropped, so that in broadcasting its first axis meets x's
/// `axis`. Caffe2 and PaddlePaddle broadcast this way.
Wire align_at_axis(Wire y, Wire x, std::int64_t axis);

inline Wire flatten(Wire x) {
  return x.shape().is_ranked() && x.rank() == 1 ? x : reshape(x, {-1});
}
/// x with its axes from `axis` on merged into one. The rank of x may be unknown.
Wire flatten_from(Wire x, std::int64_t axis);
/// x as a matrix: the axes before `axis` make the rows. The rank of x may be unknown.
Wire as_matrix(Wire x, std::int64_t axis);
/// A reshape in which a size of 0 means x's own size on that axis, and -1 whatever is left.
Wire reshape_copying_zeros(Wire x, Wire sizes);

/// x padded along one axis. A negative amount crops.
Wire pad_axis(Wire x, std::int64_t axis, std::int64_t before, std::int64_t after, Wire fill = {},
              ops::Pad::Mode mode = ops::Pad::Mode::constant);
/// Repeats each element along the axis `count` times in a row.
Wire repeat_each(Wire x, std::int64_t axis, std::int64_t count);
/// NumPy's tile. x or the int64 list `counts`, whichever is shorter, gains leading ones.
Wire tile(Wire x, Wire counts);
/// NumPy's meshgrid with "ij" indexing. Each tensor is flattened first.
std::vector<Wire> meshgrid(std::vector<Wire> vectors);

/// The axes, each counted from the front.
Axes resolved_axes(Axes axes, int rank);
/// Swaps the last two axes.
inline Wire matrix_transpose(Wire x) { return move_axis(x, -1, -2); }
/// The permutation that puts `axes` last, and keeps the order of the others.
Axes order_with_last(const Axes& axes, int rank);

}  // namespace netlift
