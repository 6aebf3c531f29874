// Each step is in float32 and in TensorFlow's order, since the last bit can decide which pixel is
// the nearest.

#include "compose/projective_transform.h"

#include "compose/coordinates.h"
#include "compose/math.h"
#include "ops/gather.h"

namespace netlift {
namespace {

Wire held_within(Wire at, Wire last) { return clamp(at, at.scalar(0), last); }

// Where a position along an axis of `size` pixels is read, if it lies outside them.
Wire brought_inside(FillMode mode, Wire at, Wire size) {
  if (mode == FillMode::constant) return at;
  const Wire last = size - 1;
  Wire before = at;
  Wire after = at;
  if (mode == FillMode::reflect) {
    const Wire period = size * 2;
    before = period * trunc(-at / period) + at;
    before = select(before < -size, before + period, -before - 1);
    after = at - period * trunc(at / period);
    after = select(after < size, after, period - after - 1);
  } else if (mode == FillMode::wrap) {
    // TensorFlow divides by size - 1 to count the turns, but then moves by size for each turn.
    const Wire turn = maximum(last, 1);
    before = at + size * (trunc(-at / turn) + 1);
    after = at - size * trunc(at / turn);
  }
  return held_within(select(at < 0, before, select(last < at, after, at)), last);
}

// The pixels of each image at whole `rows` and `columns` [batch, ...], and `fill` outside it.
Wire pixels_or_fill(Wire images, Wire rows, Wire columns, Wire fill) {
  const auto is_within = [&](Wire at, int axis) {
    const Wire last = cast(length_of(images, axis) - 1, at.dtype());
    return equal(at, held_within(at, last));
  };
  const Wire is_inside = is_within(rows, 1) & is_within(columns, 2);
  const auto index = [&](Wire at) { return int64(only_where(is_inside, at)); };
  const Wire numbers = index(rows) * length_of(images, 2) + index(columns);
  return select(unsqueeze(is_inside, {-1}),
                emit(ops::Gather{1, 1}, {merge_axes(images, 1, 3), numbers}), fill);
}

// Halves go away from zero.
Wire nearest_pixels(Wire images, Wire rows, Wire columns, Wire fill) {
  const auto nearest = [](Wire at) {
    const Wire wide = cast(at, DType::float64);
    return trunc(wide + sign(wide) / 2);
  };
  return pixels_or_fill(images, nearest(rows), nearest(columns), fill);
}

Wire blended_pixels(Wire images, Wire rows, Wire columns, Wire fill) {
  const auto blend = [](Wire at, const auto& value_at) {
    const Wire low = floor(at);
    return unsqueeze(low + 1 - at, {-1}) * value_at(low) +
           unsqueeze(at - low, {-1}) * value_at(low + 1);
  };
  const Wire blended = blend(rows, [&](Wire row) {
    return blend(columns, [&](Wire column) {
      return cast(pixels_or_fill(images, row, column, fill), DType::float32);
    });
  });
  return cast(blended, images.dtype());
}

}  // namespace

Wire projective_transform(Wire images, Wire matrices, Wire sizes, Wire fill, FillMode mode,
                          bool takes_nearest) {
  const auto as_float = [](Wire x) { return cast(x, DType::float32); };
  const Wire y = unsqueeze(as_float(arange(pick(sizes, 0, 0))), {1});
  const Wire x = as_float(arange(pick(sizes, 0, 1)));
  const Wire one_each = expand(matrices, {size_of(images, 0), 8});
  const auto entry = [&](int at) { return unsqueeze(pick(one_each, 1, at), {1, 2}); };
  const Wire depth = entry(6) * x + entry(7) * y + 1;
  const auto source = [&](int first, int axis) {
    const Wire at = (entry(first) * x + entry(first + 1) * y + entry(first + 2)) / depth;
    return brought_inside(mode, at, as_float(length_of(images, axis)));
  };
  const Wire warped =
      (takes_nearest ? nearest_pixels : blended_pixels)(images, source(3, 1), source(0, 2), fill);
  return select(unsqueeze(equal(depth, 0), {-1}), fill, warped);
}

}  // namespace netlift
