#include "compose/sequences.h"

#include <numbers>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "tensor/extents.h"

namespace netlift {

Wire reverse_sequences(Wire x, Wire lengths, std::int64_t time_axis, std::int64_t batch_axis) {
  const int time = resolve_axis(time_axis, x.rank());
  const int batch = resolve_axis(batch_axis, x.rank());
  require(batch != time, "the time axis and the batch axis are the same");
  const Wire steps = arange(length_of(x, time));
  const Wire ends = unsqueeze(int64(lengths), {1});
  const Wire sources = select(steps < ends, ends - 1 - steps, steps);
  const int moved_time = time < batch ? time + 1 : time;
  return move_axis(take_nonnegative(move_axis(x, batch, 0), sources, moved_time, 1), 0, batch);
}

Wire cosine_window(Wire length, Wire period, double a, double b, double c) {
  const Wire angle =
      cast(arange(length), DType::float64) * (2 * std::numbers::pi) / cast(period, DType::float64);
  return a - b * cos(angle) + c * cos(angle * 2);
}

}  // namespace netlift
