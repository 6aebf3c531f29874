#include "compose/segments.h"

#include "compose/math.h"

namespace netlift {

Wire reduce_segments(ops::ScatterND::Update update, Wire data, Wire ids, Wire count, Wire initial) {
  // The dropped rows go to an extra first segment, which is sliced off.
  const Wire rows = maximum(int64(ids), -1) + 1;
  const Wire start = expand(initial, {int64(count) + 1, sizes_of(data, ids.rank(), data.rank())});
  return slice(emit(ops::ScatterND{update}, {start, unsqueeze(rows, {-1}), data}), 0, 1);
}

}  // namespace netlift
