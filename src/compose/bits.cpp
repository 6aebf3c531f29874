#include "compose/bits.h"

#include <cmath>

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/require.h"
#include "ops/reinterpret.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

double bits_in(DType dtype) { return 8.0 * static_cast<double>(size_of(dtype)); }

DType unsigned_like(DType dtype) {
  switch (size_of(dtype)) {
    case 1: return DType::uint8;
    case 2: return DType::uint16;
    case 4: return DType::uint32;
    default: return DType::uint64;
  }
}

Wire reinterpreted(Wire x, DType dtype) { return emit(ops::Reinterpret{dtype}, {x}); }

// Where each run of `width` bits starts in an element of x.
Wire bit_offsets(Wire x, double width) {
  const Wire count = x.constant(filled(DType::int64, {}, bits_in(x.dtype()) / width));
  return cast(arange(count) * width, x.dtype());
}

// Each element's runs of `width` bits along a new last axis, from the lowest.
Wire bit_runs(Wire x, double width) {
  const Wire bits = unsqueeze(as_unsigned(x), {-1});
  return binary(BinaryFunction::shift_right, bits, bit_offsets(bits, width)) &
         bits.scalar(std::exp2(width) - 1);
}

}  // namespace

Wire bit_cast(Wire x, DType dtype) {
  const double width = bits_in(x.dtype());
  if (bits_in(dtype) < width) x = cast(bit_runs(x, bits_in(dtype)), unsigned_like(dtype));
  if (bits_in(dtype) > width) {
    x = cast(as_unsigned(x), unsigned_like(dtype));
    const Wire parts = length_of(x, -1);
    x = with_check(x, equal(parts, bits_in(dtype) / width),
                   "its last axis does not hold one element of the new type");
    x = sum(binary(BinaryFunction::shift_left, x, bit_offsets(x, width)), {-1});
  }
  return reinterpreted(x, dtype);
}

Wire as_unsigned(Wire x) { return reinterpreted(x, unsigned_like(x.dtype())); }

Wire count_ones(Wire x) { return cast(sum(bit_runs(x, 1), {-1}), DType::uint8); }

Wire clipped_shift(BinaryFunction direction, Wire x, Wire distance) {
  return binary(direction, x, clamp(distance, x.scalar(0), x.scalar(bits_in(x.dtype()) - 1)));
}

// Adding 1 to a float's bits, read as an integer, gives the next float further from zero.
Wire next_after(Wire x, Wire toward) {
  require(is_float(x.dtype()), "expected floats but the input is ", x.dtype());
  const std::size_t bytes = size_of(x.dtype());
  const DType whole = bytes == 8 ? DType::int64 : bytes == 4 ? DType::int32 : DType::int16;
  // A zero takes the sign of the direction, so that the step leads away from it.
  const Wire start = select(equal(x, 0), only_where(toward < x, x.scalar(-0.0)), x);
  const Wire bits = reinterpreted(start, whole);
  const Wire grows = equal(toward < x, bits < 0);
  const Wire next = reinterpreted(bits + select(grows, bits.scalar(1), bits.scalar(-1)), x.dtype());
  const Wire differ = (x < toward) | (toward < x);
  return select(differ, next, select(equal(x, x), toward, x));
}

}  // namespace netlift
