#include "read/keras/functions/formulas.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "ops/gather.h"
#include "ops/reinterpret.h"
#include "ops/top_k.h"
#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

double highest_float(DType dtype) {
  if (dtype == DType::float16) return 65504;
  if (dtype == DType::bfloat16) return 0x1.FEp127;
  return dtype == DType::float64 ? std::numeric_limits<double>::max()
                                 : std::numeric_limits<float>::max();
}

}  // namespace

std::pair<double, double> finite_range(DType dtype) {
  if (is_float(dtype)) return {-highest_float(dtype), highest_float(dtype)};
  if (dtype == DType::boolean) return {0, 1};
  const double count = std::ldexp(1, static_cast<int>(8 * size_of(dtype)));
  const double end = is_unsigned(dtype) ? count : count / 2;
  return {end - count, std::min(end - 1, std::nextafter(end, 0))};
}

Wire saturated(Wire x, DType dtype) {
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
  if (low > own_low) x = maximum(x, x.scalar(low));
  if (high < own_high) x = minimum(x, x.scalar(high));
  return cast(x, dtype);
}

Wire in_32_bits_or_more(Wire x) {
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
  const Wire scale = replaced(longer, equal(longer, 0), 1);
  return replaced(scale * sqrt(square(a / scale) + square(b / scale)),
                  equal(abs(a), infinity) | equal(abs(b), infinity), infinity);
}

Wire take(Wire x, Wire indices, std::int64_t axis) { return emit(ops::Gather{axis}, {x, indices}); }

Wire take_along(Wire x, Wire indices, std::int64_t axis) {
  const int at = resolve_axis(axis, x.rank());
  const auto against = [&](Wire a, Wire b) {
    return expand(a, {sizes_of(b, 0, at), 1, sizes_of(b, at + 1, b.rank())});
  };
  return emit(ops::GatherElements{at}, {against(x, indices), against(indices, x)});
}

std::pair<Wire, Wire> sorted(Wire x, std::int64_t axis, bool falls) {
  const std::vector<Wire> outputs = emit_all(ops::TopK{axis, falls}, {x, size_of(x, axis)});
  return {outputs[0], outputs[1]};
}

Wire index_of_extreme(Wire x, std::int64_t axis, bool largest) {
  return emit_all(ops::TopK{axis, largest}, {x, x.integers({1})})[1];
}

// A binary search, which settles one bit of the index in each round.
Wire insertion_points(Wire sequence, Wire values, bool after_equals) {
  const Dim& known = sequence.shape()[-1];
  const Wire length = length_of(sequence, -1);
  Wire point = ops::spread_like(length.scalar(0), values);
  const std::uint64_t longest = known.is_number() ? known.number() : INT32_MAX;
  for (std::uint64_t step = std::bit_floor(longest); step > 0; step /= 2) {
    const Wire further = minimum(point + static_cast<double>(step), length);
    const Wire element = take_along(sequence, further - 1, -1);
    point = select(after_equals ? ~(values < element) : element < values, further, point);
  }
  return point;
}

Wire by_segment(Update update, double initial, Wire data, Wire ids, Wire count) {
  // A spare first row takes what is left out.
  const Wire rows = maximum(int64(ids), int64(ids).scalar(-1)) + 1;
  const Wire start = expand(data.constant(filled(data.dtype(), {}, initial)),
                            {count + 1, sizes_of(data, ids.rank(), data.rank())});
  return slice(emit(ops::ScatterND{update}, {start, unsqueeze(rows, {-1}), data}), 0, 1);
}

Wire evenly_spaced(Wire start, Wire stop, Wire count) {
  const Wire last = maximum(count - 1, count.scalar(1));
  const Wire step = (stop - start) / cast(last, start.dtype());
  const Wire steps = ops::along(count_up_to(count), 0, step.rank() + 1);
  return select(equal(steps, last), stop, start + step * cast(steps, step.dtype()));
}

Wire diagonal_of(Wire x, std::int64_t offset) {
  const Wire part = offset < 0 ? slice(x, -2, checked_multiply(offset, -1)) : slice(x, -1, offset);
  const Wire columns = length_of(part, -1);
  const Wire places = count_up_to(minimum(length_of(part, -2), columns)) * (columns + 1);
  return take(merge_axes(part, x.rank() - 2, x.rank()), places, -1);
}

Wire identity_like(Wire x) {
  const Wire ones = equal(diagonal_numbers(size_of(x, -2), size_of(x, -1)), 0);
  return ops::spread_like(cast(ones, x.dtype()), x);
}

Axes order_with_last(const Axes& axes, int rank) {
  Axes order = axis_range(0, rank);
  for (const std::int64_t axis : axes) {
    const int last = resolve_axis(axis, rank);
    std::erase(order, last);
    order.push_back(last);
  }
  return order;
}

Wire vector_norm(Wire x, double order, const Axes& axes, bool keeps_axes) {
  if (order == 2) return sqrt(sum(square(x), axes, keeps_axes));
  if (order == 1) return sum(abs(x), axes, keeps_axes);
  if (order == 0) return sum(cast(truths(x), x.dtype()), axes, keeps_axes);
  if (std::isinf(order)) {
    return reduce(order > 0 ? Reduction::max : Reduction::min, abs(x), axes, keeps_axes);
  }
  return power(sum(power(abs(x), x.scalar(order)), axes, keeps_axes), x.scalar(1 / order));
}

}  // namespace netlift::keras::functions
