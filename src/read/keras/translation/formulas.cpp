#include "read/keras/translation/formulas.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compose/float_limits.h"
#include "compose/resize.h"
#include "ops/reinterpret.h"
#include "tensor/extents.h"

namespace netlift::keras {

Wire keras_add(const Dialect& dialect, Wire a, Wire b) {
  if (dialect.major_version < 3 || !a.shape().is_ranked() || !b.shape().is_fixed() || a.rank() < 2)
    return a + b;
  const std::vector<std::int64_t> sizes = b.shape().sizes();
  const std::int64_t length = product(sizes);
  const auto varying = std::ranges::find(sizes, length);
  if (length <= 1 || varying == sizes.end() || !(a.shape()[-1] == length || a.shape()[1] == length))
    return a + b;
  const int taken = a.shape()[-1] == length ? a.rank() - 1 : 1;
  const bool is_misplaced = a.rank() - taken != sizes.end() - varying && dialect.is_since({3, 7}) &&
                            !dialect.is_since({3, 16}) && dialect.runs_on("tensorflow");
  return a + (is_misplaced ? with_trailing_axes(reshape(b, {length}), a.rank() - taken - 1) : b);
}

Wire joint_softmax(Wire x, const Axes& axes) {
  return axes.size() == 1 ? softmax(x, axes[0]) : exp(x - log_sum_exp(x, axes, true));
}

Wire adaptive_pool(Wire x, const Axes& sizes, Reduction kind) {
  for (int axis = 0; axis < std::ssize(sizes); ++axis)
    x = adaptive_pool_axis(x, axis + 1, sizes[axis], kind);
  return x;
}

std::pair<double, double> finite_range(DType dtype) {
  if (is_float(dtype)) return {-largest_finite(dtype), largest_finite(dtype)};
  if (dtype == DType::boolean) return {0, 1};
  const double count = std::ldexp(1, static_cast<int>(8 * size_of(dtype)));
  const double end = is_unsigned(dtype) ? count : count / 2;
  return {end - count, std::min(end - 1, std::nextafter(end, 0))};
}

Wire saturating_cast(Wire x, DType dtype) {
  auto [low, high] = finite_range(dtype);
  const auto [own_low, own_high] = finite_range(x.dtype());
  if (is_float(x.dtype())) {
    high = std::min(high, own_high);
    // As a float32, the highest int32 would round up and out of range.
    if (x.dtype() == DType::float32 && static_cast<float>(high) > high) {
      high = std::nextafter(static_cast<float>(high), 0.0F);
    }
    return cast(clamp(x, std::max(low, own_low), high), dtype);
  }
  if (low > own_low) x = maximum(x, low);
  if (high < own_high) x = minimum(x, high);
  return cast(x, dtype);
}

Wire widen_to_32_bits(Wire x) {
  if (size_of(x.dtype()) >= 4) return x;
  return cast(x, is_unsigned(x.dtype()) ? DType::uint32 : DType::int32);
}

Wire is_finite(Wire x) { return is_float(x.dtype()) ? abs(x) < infinity : equal(x, x); }

Wire sign_bit(Wire x) {
  if (!is_float(x.dtype())) return x < 0;
  return emit(ops::Reinterpret{DType::int32}, {cast(x, DType::float32)}) < 0;
}

Wire hypotenuse(Wire a, Wire b) {
  const Wire longer = maximum(abs(a), abs(b));
  const Wire scale = masked_fill(longer, equal(longer, 0), 1);
  return masked_fill(scale * sqrt(square(a / scale) + square(b / scale)),
                     equal(abs(a), infinity) | equal(abs(b), infinity), infinity);
}

Wire take_along(Wire x, Wire indices, std::int64_t axis) {
  const int at = resolve_axis(axis, x.rank());
  const auto against = [&](Wire a, Wire b) {
    return expand(a, {sizes_of(b, 0, at), 1, sizes_of(b, at + 1, b.rank())});
  };
  return gather_elements(against(x, indices), against(indices, x), at);
}

// A binary search, which settles one bit of the index in each round.
Wire search_sorted(Wire sequence, Wire values, bool after_equals) {
  const Dim& known = sequence.shape()[-1];
  const Wire length = length_of(sequence, -1);
  Wire point = broadcast_like(length.scalar(0), values);
  const std::uint64_t longest = known.is_number() ? known.number() : INT32_MAX;
  for (std::uint64_t step = std::bit_floor(longest); step > 0; step /= 2) {
    const Wire further = minimum(point + static_cast<double>(step), length);
    const Wire element = take_along(sequence, further - 1, -1);
    point = select(after_equals ? ~(values < element) : element < values, further, point);
  }
  return point;
}

}  // namespace netlift::keras
