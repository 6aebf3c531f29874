#include "compose/coordinates.h"

#include "base/fail.h"
#include "compose/math.h"
#include "compose/shapes.h"
#include "ops/range.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

Wire with_batch_and_channels(Wire x, int rank) {
  require(rank >= 2, "expected a batch axis and a channel axis, but there are only ", rank);
  return with_rank(x, rank);
}

}  // namespace

Wire as_scalar(Wire x) { return x.shape() == Shape{} ? x : reshape(x, {}); }

Wire length_of(Wire x, std::int64_t axis) { return as_scalar(size_of(x, axis)); }

Wire arange(Wire count) {
  return emit(ops::Range{}, {count.scalar(0), as_scalar(count), count.scalar(1)});
}

Wire linspace(Wire start, Wire stop, Wire count) {
  const Wire last = maximum(count - 1, 1);
  const Wire step = (stop - start) / cast(last, start.dtype());
  const Wire steps = along(arange(count), 0, step.rank() + 1);
  return select(equal(steps, last), stop, start + step * cast(steps, step.dtype()));
}

Wire along(Wire vector, std::int64_t axis, int rank) {
  return unsqueeze(vector, axis_range(1, rank - resolve_axis(axis, rank)));
}

Wire broadcast_like(Wire value, Wire x) { return expand(value, {shape_of(x)}); }

Wire indices_like(Wire x, int axis) {
  return broadcast_like(along(arange(size_of(x, axis)), axis, x.rank()), x);
}

Wire channels_last(Wire x, int rank) { return move_axis(with_batch_and_channels(x, rank), 1, -1); }

Wire channels_first(Wire x, int rank) { return move_axis(with_batch_and_channels(x, rank), -1, 1); }

}  // namespace netlift
