#include "compose/gather.h"

#include "compose/coordinates.h"
#include "compose/math.h"
#include "ops/gather.h"

namespace netlift {

Wire take(Wire x, Wire indices, std::int64_t axis) { return emit(ops::Gather{axis}, {x, indices}); }

Wire take_nonnegative(Wire x, Wire indices, std::int64_t axis, int batch_axes) {
  return emit(ops::Gather{axis, batch_axes, false}, {x, indices});
}

Wire roll(Wire x, std::int64_t axis, Wire shift) {
  const Wire cut = -shift % size_of(x, axis);
  return concat({slice(x, axis, cut), slice(x, axis, 0, cut)}, axis);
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
