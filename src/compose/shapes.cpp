#include "compose/shapes.h"

#include <algorithm>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/deferred.h"
#include "ops/gather.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

Wire product_of(Wire sizes) { return reduce(ops::Reduce::Kind::product, sizes, {0}, true); }

// Resolves an axis before which x is cut in two, so the rank itself is allowed too.
int cut_axis(Wire x, std::int64_t axis) {
  return axis == x.rank() ? x.rank() : resolve_axis(axis, x.rank());
}

}  // namespace

Wire shape_of(Wire x) { return emit(ops::ShapeOf{}, {x}); }

Wire leading_sizes(Wire x, std::int64_t axis) {
  if (axis < 0) return slice(shape_of(x), 0, 0, axis);
  resolve_axis(axis, Tensor::max_rank + 1);
  // A slice would be clamped to the unknown rank, and so have an unknown length.
  return emit(ops::Gather{}, {shape_of(x), x.integers(axis_range(0, static_cast<int>(axis)))});
}

Wire full(Wire sizes, DType dtype, double value) {
  return emit(ops::Expand{}, {sizes.constant(filled(dtype, {}, value)), sizes});
}

Wire with_rank(Wire x, int rank) {
  // The identity permutation moves nothing, but fails on any other rank.
  if (!x.shape().is_ranked()) return emit(ops::Transpose{axis_range(0, rank)}, {x});
  require(x.rank() == rank, "expected a tensor of ", rank, " axes but found ", x.shape());
  return x;
}

Wire with_trailing_axes(Wire x, int count) { return unsqueeze(x, axis_range(-count, 0)); }

Wire align_at_axis(Wire y, Wire x, std::int64_t axis) {
  require(axis >= 0 && axis <= static_cast<int>(Tensor::max_rank), "there is no axis ", axis);
  if (!x.shape().is_ranked() || !y.shape().is_ranked()) {
    const auto later = [axis](const std::vector<Wire>& known) {
      return align_at_axis(known[0], known[1], axis);
    };
    return once_known(false, {y, x}, {y.dtype(), Shape::unranked()}, later);
  }
  if (y.rank() == 0) return y;
  while (axis + y.rank() > x.rank() && y.rank() > 0 && y.shape()[-1] == 1) y = squeeze(y, {-1});
  require(axis + y.rank() <= x.rank(), "a tensor of the shape ", y.shape(), " does not fit ",
          x.shape(), " from axis ", axis, " on");
  return unsqueeze(y, axis_range(y.rank(), x.rank() - static_cast<int>(axis)));
}

Wire flatten_from(Wire x, std::int64_t axis) {
  if (x.shape().is_ranked()) return merge_axes(x, cut_axis(x, axis), x.rank());
  return reshape(x, {leading_sizes(x, axis), product_of(slice(shape_of(x), 0, axis))});
}

Wire as_matrix(Wire x, std::int64_t axis) {
  if (x.shape().is_ranked()) return merge_axes(flatten_from(x, axis), 0, cut_axis(x, axis));
  const Wire sizes = shape_of(x);
  return reshape(x, {product_of(slice(sizes, 0, 0, axis)), product_of(slice(sizes, 0, axis))});
}

Wire reshape_copying_zeros(Wire x, Wire sizes) {
  // The passes can do more with a plain reshape, so zeros are resolved here where possible.
  if (const auto known = sizes.fact().integers()) {
    std::vector<Size> resolved(known->begin(), known->end());
    for (std::int64_t axis = 0; axis < std::ssize(*known); ++axis) {
      if ((*known)[axis] == 0) resolved[axis] = size_of(x, axis);
    }
    return reshape(x, resolved);
  }
  const auto& traced = sizes.fact().elements;
  const bool may_copy = !traced || std::ranges::any_of(*traced, [](const Dim& size) {
    return size.is_unknown() || size == 0;
  });
  return emit(ops::Reshape{may_copy}, {x, size_list(x, {sizes})});
}

Wire pad_axis(Wire x, std::int64_t axis, std::int64_t before, std::int64_t after, Wire fill,
              ops::Pad::Mode mode) {
  const int at = resolve_axis(axis, x.rank());
  Axes befores(x.rank());
  Axes afters(x.rank());
  befores[at] = before;
  afters[at] = after;
  return pad(x, befores, afters, mode, fill);
}

Wire repeat_each(Wire x, std::int64_t axis, std::int64_t count) {
  if (count == 1) return x;
  const int at = resolve_axis(axis, x.rank());
  std::vector<Size> sizes(x.rank() + 1, std::int64_t{1});
  sizes[at + 1] = count;
  return merge_axes(expand(unsqueeze(x, {at + 1}), sizes), at, at + 2);
}

Wire tile(Wire x, Wire counts) {
  const int given = static_cast<int>(counts.fact().dims().size());
  x = unsqueeze(x, axis_range(0, given - x.rank()));
  if (given < x.rank()) counts = size_list(x, {x.integers(Axes(x.rank() - given, 1)), counts});
  return emit(ops::Tile{}, {x, counts});
}

std::vector<Wire> meshgrid(std::vector<Wire> vectors) {
  std::vector<Size> sizes;
  for (Wire& vector : vectors) sizes.emplace_back(size_of(vector = flatten(vector), 0));
  const int rank = static_cast<int>(vectors.size());
  for (int axis = 0; Wire & vector : vectors) vector = expand(along(vector, axis++, rank), sizes);
  return vectors;
}

Axes resolved_axes(Axes axes, int rank) {
  for (std::int64_t& axis : axes) axis = resolve_axis(axis, rank);
  return axes;
}

Axes order_with_last(const Axes& axes, int rank) {
  Axes order = axis_range(0, rank);
  for (const std::int64_t axis : axes) {
    const int last = resolve_axis(axis, rank);
    std::erase(order, last);
    order.push_back(last);
  }
  return order;
}

}  // namespace netlift
