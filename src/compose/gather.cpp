#include "compose/gather.h"

#include "compose/coordinates.h"
#include "compose/math.h"
#include "compose/shapes.h"
#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "ops/non_zero.h"

namespace netlift {

Wire take(Wire x, Wire indices, std::int64_t axis) { return emit(ops::Gather{axis}, {x, indices}); }

Wire take_nonnegative(Wire x, Wire indices, std::int64_t axis, int batch_axes) {
  return emit(ops::Gather{axis, batch_axes, false}, {x, indices});
}

Wire gather_elements(Wire x, Wire indices, std::int64_t axis) {
  return emit(ops::GatherElements{axis}, {x, indices});
}

Wire gather_nd(Wire x, Wire positions) { return emit(ops::GatherND{}, {x, positions}); }

Wire nonzero(Wire x) { return emit(ops::NonZero{}, {x}); }

Wire roll(Wire x, const Axes& axes, Wire shifts) {
  for (std::int64_t index = 0; const std::int64_t axis : axes) {
    const Wire cut = -int64(pick(shifts, 0, index++)) % maximum(size_of(x, axis), 1);
    // The reshape keeps the size known where it is free or the shift is computed.
    x = reshape(concat({slice(x, axis, cut), slice(x, axis, 0, cut)}, axis), {shape_of(x)});
  }
  return x;
}

Wire flip(Wire x, const Axes& axes) {
  for (const std::int64_t axis : axes) x = reverse(x, axis);
  return x;
}

Wire one_hot_mask(Wire indices, Wire depth, std::int64_t axis) {
  const Wire hot = unsqueeze(int64(indices), {axis});
  const Wire classes = arange(int64(depth));
  return equal(hot, axis == -1 ? classes : along(classes, axis, hot.rank()));
}

Wire frame_positions(Wire count, Wire length, Wire hop) {
  return unsqueeze(arange(count) * hop, {1}) + arange(length);
}

}  // namespace netlift
