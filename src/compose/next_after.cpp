#include "compose/next_after.h"

#include "base/fail.h"
#include "compose/math.h"
#include "ops/reinterpret.h"

namespace netlift {

// Adding 1 to a float's bits, read as an integer, gives the next float further from zero.
Wire next_after(Wire x, Wire toward) {
  require(is_float(x.dtype()), "expected floats but the input is ", x.dtype());
  const std::size_t bytes = size_of(x.dtype());
  const DType whole = bytes == 8 ? DType::int64 : bytes == 4 ? DType::int32 : DType::int16;
  // A zero takes the sign of the direction, so that the step leads away from it.
  const Wire start = select(equal(x, 0), select(toward < x, x.scalar(-0.0), x.scalar(0)), x);
  const Wire bits = emit(ops::Reinterpret{whole}, {start});
  const Wire grows = equal(toward < x, bits < 0);
  const Wire next =
      emit(ops::Reinterpret{x.dtype()}, {bits + select(grows, bits.scalar(1), bits.scalar(-1))});
  const Wire differ = (x < toward) | (toward < x);
  return select(differ, next, select(equal(x, x), toward, x));
}

}  // namespace netlift
