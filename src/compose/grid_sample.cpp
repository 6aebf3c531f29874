#include "compose/grid_sample.h"

#include <utility>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/math.h"
#include "ops/gather.h"

namespace netlift {
namespace {

using Interpolation = GridSampling::Interpolation;
using Outside = GridSampling::Outside;

// One of the pixels that each point is blended from.
struct Neighbour {
  Wire index;
  Wire weight;
  Wire is_inside;
};

// Folds an index back into an axis, about the centres or the outer edges of its end elements.
Wire reflected_into(Wire index, Wire size, bool aligns_corners) {
  const double low = aligns_corners ? 0 : -0.5;
  const Wire span = maximum(aligns_corners ? size - 1 : size, 1);
  const Wire phase = (index - low) % (span * 2);
  return span - abs(phase - span) + low;
}

// The pixels that a position is blended from. Their indices are whole floats, and may lie outside.
std::vector<Neighbour> neighbours_of(Wire index, Interpolation interpolation) {
  if (interpolation == Interpolation::nearest) return {{round(index), index.scalar(1)}};
  if (interpolation == Interpolation::nearest_away) {
    const Wire whole = trunc(index);
    return {{whole + trunc((index - whole) * 2), index.scalar(1)}};
  }
  const Wire first = floor(index);
  const Wire past = index - first;
  if (interpolation == Interpolation::linear) return {{first, 1 - past}, {first + 1, past}};
  // The cubic kernel within distance 1, and beyond it.
  const auto inner = [](Wire d) { return (1.25 * d - 2.25) * d * d + 1; };
  const auto outer = [](Wire d) { return ((-0.75 * d + 3.75) * d - 6) * d + 3; };
  return {{first - 1, outer(past + 1)},
          {first, inner(past)},
          {first + 1, inner(1 - past)},
          {first + 2, outer(2 - past)}};
}

// The same, with int64 indices that have been brought inside an axis of this size.
std::vector<Neighbour> neighbours_along(Wire index, Wire size, const GridSampling& sampling) {
  const bool reflects = sampling.outside == Outside::reflection;
  const bool rounds = sampling.interpolation == Interpolation::nearest ||
                      sampling.interpolation == Interpolation::nearest_away;
  if (reflects && rounds) index = reflected_into(index, size, sampling.aligns_corners);
  std::vector<Neighbour> neighbours = neighbours_of(index, sampling.interpolation);
  for (Neighbour& neighbour : neighbours) {
    const Wire folded =
        reflects ? reflected_into(neighbour.index, size, sampling.aligns_corners) : neighbour.index;
    const Wire clamped = minimum(maximum(folded, 0), size - 1);
    if (sampling.outside == Outside::zeros) neighbour.is_inside = equal(clamped, folded);
    neighbour.index = int64(clamped);
  }
  return neighbours;
}

}  // namespace

Wire sample_at(Wire x, const std::vector<Wire>& indices, const GridSampling& sampling) {
  require(!indices.empty() && indices.size() <= 3 && x.rank() == std::ssize(indices) + 2,
          "cannot sample ", x.shape(), " along ", indices.size(), " axes");
  std::vector<Neighbour> corners{{x.integers({0}), x.scalar(1)}};
  for (int axis = 0; axis < std::ssize(indices); ++axis) {
    const Wire size = length_of(x, axis + 1);
    std::vector<Neighbour> more;
    for (const Neighbour& next : neighbours_along(indices[axis], cast(size, x.dtype()), sampling)) {
      for (const Neighbour& corner : corners) {
        more.push_back({corner.index * size + next.index, corner.weight * next.weight,
                        corner.is_inside ? corner.is_inside & next.is_inside : next.is_inside});
      }
    }
    corners = std::move(more);
  }
  const Wire rows = merge_axes(x, 1, x.rank() - 1);
  Wire sum;
  for (const auto& [index, weight, is_inside] : corners) {
    Wire term = emit(ops::Gather{1, 1}, {rows, index}) * unsqueeze(weight, {-1});
    // Multiplying by a weight of zero would let a NaN on the border reach points outside the image.
    if (is_inside) term = only_where(unsqueeze(is_inside, {-1}), term);
    sum = sum ? sum + term : term;
  }
  return sum;
}

Wire grid_sample(Wire x, Wire grid, const GridSampling& sampling) {
  const int rank = x.rank() - 2;
  require(grid.rank() == x.rank() && may_equal(grid.shape()[-1], rank), "a grid of shape ",
          grid.shape(), " does not suit an image of ", rank, " spatial axes");
  std::vector<Wire> indices;
  for (int axis = 0; axis < rank; ++axis) {
    const Wire share = pick(cast(grid, x.dtype()), -1, rank - 1 - axis) + 1;
    const Wire size = cast(length_of(x, axis + 1), x.dtype());
    indices.push_back(sampling.aligns_corners ? share / 2 * (size - 1) : (share * size - 1) / 2);
  }
  return sample_at(x, indices, sampling);
}

Wire affine_grid(Wire theta, Wire sizes, bool aligns_corners) {
  require(sizes.shape() == Shape{2} || sizes.shape() == Shape{3},
          "an affine grid has two or three axes, not ", sizes.shape()[0]);
  const int rank = static_cast<int>(sizes.shape()[0].number());
  std::vector<Wire> coordinates;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const Wire steps = cast(arange(pick(sizes, 0, axis)), theta.dtype());
    const Wire size = cast(pick(sizes, 0, axis), theta.dtype());
    const Wire share = aligns_corners ? 2 * steps / maximum(size - 1, 1) : (2 * steps + 1) / size;
    coordinates.push_back(expand(along(share - 1, axis, rank), {sizes}));
  }
  coordinates.push_back(expand(theta.scalar(1), {sizes}));
  return matmul(stack(coordinates, rank),
                unsqueeze(transpose(theta, {0, 2, 1}), axis_range(1, rank)));
}

}  // namespace netlift
