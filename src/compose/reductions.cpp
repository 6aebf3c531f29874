#include "compose/reductions.h"

#include <cmath>
#include <span>

#include "base/fail.h"
#include "compose/complex.h"
#include "compose/coordinates.h"
#include "compose/math.h"
#include "ops/softmax.h"
#include "ops/top_k.h"

namespace netlift {

Wire variance(Wire x, const Axes& axes, bool keeps_axes) {
  return mean(square(x - mean(x, axes, true)), axes, keeps_axes);
}

Wire log_sum_exp(Wire x, const Axes& axes, bool keeps_axes) {
  const Wire largest = reduce(Reduction::max, x, axes, true);
  // Subtracting an infinite maximum from itself would give NaN.
  const Wire shift = only_where(abs(largest) < infinity, largest);
  const Wire result = log(sum(exp(x - shift), axes, true)) + shift;
  return keeps_axes ? result : squeeze(result, axes);
}

Wire vector_norm(Wire x, double order, const Axes& axes, bool keeps_axes) {
  if (is_complex(x)) x = complex_magnitude(x);
  if (order == 2) return sqrt(sum(square(x), axes, keeps_axes));
  if (order == 1) return sum(abs(x), axes, keeps_axes);
  if (order == 0) return sum(cast(to_bool(x), x.dtype()), axes, keeps_axes);
  if (std::isinf(order)) {
    return reduce(order > 0 ? Reduction::max : Reduction::min, abs(x), axes, keeps_axes);
  }
  return power(sum(power(abs(x), order), axes, keeps_axes), 1 / order);
}

Wire index_of_extreme(Wire x, std::int64_t axis, bool largest) {
  return emit_all(ops::TopK{axis, largest}, {x, x.integers({1})})[1];
}

Wire l2_normalize(Wire x, const Axes& axes, double min_square_sum) {
  return x * rsqrt(maximum(sum(square(x), axes, true), min_square_sum));
}

Wire bincount(Wire indices, Wire count, Wire weights) {
  if (!weights) weights = broadcast_like(int64(indices.scalar(1)), indices);
  return emit(ops::ScatterND{ops::ScatterND::Update::add},
              {expand(weights.scalar(0), {count}), unsqueeze(indices, {1}), weights});
}

Wire reduce_segments(ops::ScatterND::Update update, Wire data, Wire ids, Wire count, Wire initial) {
  // The dropped rows go to an extra first segment, which is sliced off.
  const Wire rows = maximum(int64(ids), -1) + 1;
  const Wire start = expand(initial, {int64(count) + 1, sizes_of(data, ids.rank(), data.rank())});
  return slice(emit(ops::ScatterND{update}, {start, unsqueeze(rows, {-1}), data}), 0, 1);
}

Wire segment_sizes(Wire ids, Wire count, int rank) {
  const Wire zero = int64(ids.scalar(0));
  const Wire ones = broadcast_like(zero + 1, ids);
  return along(reduce_segments(ops::ScatterND::Update::add, ones, ids, count, zero), 0, rank);
}

std::pair<Wire, Wire> sort_along(Wire x, std::int64_t axis, bool is_descending) {
  const std::vector<Wire> outputs = emit_all(ops::TopK{axis, is_descending}, {x, size_of(x, axis)});
  return {outputs[0], outputs[1]};
}

Wire softmax(Wire x, std::int64_t axis) { return emit(ops::Softmax{axis}, {x}); }

Wire log_softmax(Wire x, std::int64_t axis) { return emit(ops::Softmax{axis, true}, {x}); }

Wire cumulative_sum(Wire x, std::int64_t axis) {
  return emit(ops::Accumulate{ops::Accumulate::Kind::sum, axis}, {x});
}

Wire combine(BinaryFunction function, const std::vector<Wire>& parts) {
  require(!parts.empty(), "there is no input");
  Wire result = parts[0];
  for (const Wire part : std::span(parts).subspan(1)) result = binary(function, result, part);
  return result;
}

}  // namespace netlift
