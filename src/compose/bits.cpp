#include "compose/bits.h"

#include <cmath>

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
  const Wire bits = unsqueeze(reinterpreted(x, unsigned_like(x.dtype())), {-1});
  return binary(BinaryFunction::shift_right, bits, bit_offsets(bits, width)) &
         bits.scalar(std::exp2(width) - 1);
}

}  // namespace

Wire bit_cast(Wire x, DType dtype) {
  const double width = bits_in(x.dtype());
  if (bits_in(dtype) < width) x = cast(bit_runs(x, bits_in(dtype)), unsigned_like(dtype));
  if (bits_in(dtype) > width) {
    x = cast(reinterpreted(x, unsigned_like(x.dtype())), unsigned_like(dtype));
    const Wire parts = length_of(x, -1);
    x = with_check(x, equal(parts, bits_in(dtype) / width),
                   "its last axis does not hold one element of the new type");
    x = sum(binary(BinaryFunction::shift_left, x, bit_offsets(x, width)), {-1});
  }
  return reinterpreted(x, dtype);
}

Wire count_ones(Wire x) { return cast(sum(bit_runs(x, 1), {-1}), DType::uint8); }

Wire clipped_shift(BinaryFunction direction, Wire x, Wire distance) {
  distance = minimum(distance, x.scalar(bits_in(x.dtype()) - 1));
  return binary(direction, x, maximum(distance, x.scalar(0)));
}

}  // namespace netlift
