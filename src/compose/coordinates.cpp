#include "compose/coordinates.h"

#include "base/fail.h"
#include "ops/range.h"
#include "ops/shape_of.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

void require_batch_and_channels(int rank) {
  require(rank >= 2, "expected a batch axis and a channel axis, but there are only ", rank);
}

}  // namespace

Wire as_scalar(Wire x) { return x.shape() == Shape{} ? x : reshape(x, {}); }

Wire length_of(Wire x, std::int64_t axis) { return as_scalar(size_of(x, axis)); }

Wire arange(Wire count) {
  return emit(ops::Range{}, {count.scalar(0), as_scalar(count), count.scalar(1)});
}

Wire along(Wire vector, std::int64_t axis, int rank) {
  return unsqueeze(vector, axis_range(1, rank - resolve_axis(axis, rank)));
}

Wire broadcast_like(Wire value, Wire x) { return expand(value, {emit(ops::ShapeOf{}, {x})}); }

Wire indices_like(Wire x, int axis) {
  return broadcast_like(along(arange(size_of(x, axis)), axis, x.rank()), x);
}

Wire channels_last(Wire x, int rank) {
  require_batch_and_channels(rank);
  Axes order = axis_range(1, rank);
  order[0] = 0;
  order.push_back(1);
  return transpose(x, order);
}

Wire channels_first(Wire x, int rank) {
  require_batch_and_channels(rank);
  Axes order = axis_range(0, rank - 1);
  order.insert(order.begin() + 1, rank - 1);
  return transpose(x, order);
}

}  // namespace netlift
