#include "compose/fourier.h"

#include "compose/complex.h"
#include "compose/shapes.h"

namespace netlift {

Wire crop_or_pad(Wire x, std::int64_t axis, std::int64_t size, Wire fill) {
  if (x.shape()[axis] == size) return x;
  return slice(pad_axis(x, axis, 0, size, fill), axis, 0, size);
}

Wire real_fourier(Wire x, std::int64_t size) {
  const Wire z = emit(ops::Fourier{}, {cast(crop_or_pad(x, -1, size), DType::complex64)});
  return slice(z, -1, 0, size / 2 + 1);
}

Wire inverse_real_fourier(Wire z, std::int64_t size) {
  const Wire half = crop_or_pad(z, -1, size / 2 + 1);
  const Wire mirrored = conjugate(slice(half, -1, (size - 1) / 2, 0, -1));
  return real_part(emit(ops::Fourier{-1, true}, {concat({half, mirrored}, -1)}));
}

}  // namespace netlift
