#include "compose/next_after.h"

#include "base/fail.h"
#include "ops/reinterpret.h"

namespace netlift {

// Floats of one sign are ordered as the integers that have their bits.
Wire next_after(Wire x, Wire toward) {
  using enum ops::Compare::Relation;
  require(is_float(x.dtype()), "expected floats but the input is ", x.dtype());
  const std::size_t bytes = size_of(x.dtype());
  const DType whole = bytes == 8 ? DType::int64 : bytes == 4 ? DType::int32 : DType::int16;
  // A zero takes the sign of the direction, so that the step leads away from it.
  const Wire start = select(compare(equal, x, x.scalar(0)),
                            select(compare(less, toward, x), x.scalar(-0.0), x.scalar(0)), x);
  const Wire bits = emit(ops::Reinterpret{whole}, {start});
  const Wire grows = compare(equal, compare(less, toward, x), compare(less, bits, bits.scalar(0)));
  const Wire next =
      emit(ops::Reinterpret{x.dtype()}, {bits + select(grows, bits.scalar(1), bits.scalar(-1))});
  const Wire differ =
      binary(BinaryFunction::bit_or, compare(less, x, toward), compare(less, toward, x));
  return select(differ, next, select(compare(equal, x, x), toward, x));
}

}  // namespace netlift
