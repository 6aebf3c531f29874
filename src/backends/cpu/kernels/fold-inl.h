// Sums and extremes along rows and down columns.
#if defined(NETLIFT_KERNELS_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NETLIFT_KERNELS_FOLD_INL_H
#undef NETLIFT_KERNELS_FOLD_INL_H
#else
#define NETLIFT_KERNELS_FOLD_INL_H
#endif

#include <algorithm>
#include <cmath>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {

struct Sum {
  static constexpr float start = 0;
  static HWY_INLINE Vector join(Vector a, Vector b) { return a + b; }
  static HWY_INLINE float join_lanes(Vector x) { return sum_of_lanes(x); }
};

struct Largest {
  static constexpr float start = -infinity;
  static HWY_INLINE Vector join(Vector a, Vector b) { return maximum(a, b); }
  static HWY_INLINE float join_lanes(Vector x) {
    // Highway's portable maximum never goes below the lowest finite number.
    if (HWY_TARGET == HWY_EMU128 && hn::AllTrue(floats, hn::Eq(x, splat(start)))) return start;
    return hn::AllFalse(floats, hn::IsNaN(x)) ? hn::GetLane(hn::MaxOfLanes(floats, x)) : NAN;
  }
};

struct Smallest {
  static constexpr float start = infinity;
  static HWY_INLINE Vector join(Vector a, Vector b) { return minimum(a, b); }
  static HWY_INLINE float join_lanes(Vector x) { return -Largest::join_lanes(hn::Neg(x)); }
};

/// Combines `term(index)` for each index below `size`, lane by lane. `Fold` is one of the structs
/// above. The terms are summed in blocks, and the blocks in larger blocks, which keeps the rounding
/// error of millions of terms near that of hundreds.
template <class Fold, class Term>
HWY_INLINE Vector fold_terms(std::int64_t size, Term term) {
  constexpr std::int64_t block = 64;
  Vector total = splat(Fold::start);
  for (std::int64_t index = 0; index < size;) {
    Vector middle = splat(Fold::start);
    for (const std::int64_t end = std::min(size, index + block * block); index < end;) {
      // Four independent accumulators hide the latency of each operation.
      Vector parts[4];
      NETLIFT_UNROLL for (Vector& part : parts) part = splat(Fold::start);
      const std::int64_t stop = std::min(end, index + block);
      while (index + 4 <= stop) {
        NETLIFT_UNROLL for (Vector& part : parts) part = Fold::join(part, term(index++));
      }
      while (index < stop) parts[0] = Fold::join(parts[0], term(index++));
      middle = Fold::join(
          middle, Fold::join(Fold::join(parts[0], parts[1]), Fold::join(parts[2], parts[3])));
    }
    total = Fold::join(total, middle);
  }
  return total;
}

/// Folds `term(at, count)` over the vectors of a row of `size` floats.
template <class Fold, class Term>
HWY_INLINE float fold_row(std::int64_t size, Term term) {
  Vector total = fold_terms<Fold>(size / lanes, [&](std::int64_t index) NETLIFT_INLINE_LAMBDA {
    return term(index * lanes, std::int64_t{lanes});
  });
  if (const std::int64_t rest = size % lanes; rest != 0) {
    total = Fold::join(total, first_lanes(term(size - rest, rest), rest, splat(Fold::start)));
  }
  return Fold::join_lanes(total);
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
