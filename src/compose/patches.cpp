#include "compose/patches.h"

#include "base/fail.h"
#include "compose/coordinates.h"
#include "compose/gather.h"
#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/scatter_elements.h"

namespace netlift {
namespace {

Wire pixel_count(Wire image) { return reduce(Reduction::product, image, {0}, true); }

// How many windows lie along each axis.
Wire window_counts(Wire image, const Axes& size, const ops::Window& window) {
  if (const auto sizes = image.fact().integers())
    return image.integers(window.output_shape(*sizes, size).sizes());
  // With free sizes, a dummy pooling lets its own shape rule do the arithmetic. Only its shape is
  // read, so the passes drop it once the sizes are known.
  const Wire blank = expand(cast(image.scalar(0), DType::float32), {1, image, 1});
  const Wire pooled = emit(ops::Pool{ops::Pool::Kind::max, size, window}, {blank});
  return sizes_of(pooled, 1, static_cast<int>(size.size()) + 1);
}

// The index along one axis under each window's taps, as [windows..., taps...] with sizes of 1 for
// the other axes.
Wire tap_indices(Wire length, Wire windows, const Axes& size, const ops::Window& window, int axis) {
  const int rank = static_cast<int>(size.size());
  const auto stride = static_cast<double>(window.stride(axis));
  const auto dilation = static_cast<double>(window.dilation(axis));
  Wire before = length.integers({window.pad_before(axis)});
  if (window.padding != ops::Padding::given) {
    const Wire reached =
        (windows - 1) * stride + (static_cast<double>(size[axis] - 1) * dilation + 1);
    const Wire total = maximum(reached - length, 0);
    before = window.padding == ops::Padding::same ? total / 2 : total - total / 2;
  }
  return along(arange(windows) * stride - before, axis, 2 * rank) +
         along(arange(length.integers({size[axis]})) * dilation, axis, rank);
}

// The pixel under each tap of each window, as [windows..., taps]. A tap in the padding has the
// number just past the last pixel.
Wire pixels_under(Wire image, const Axes& size, const ops::Window& window) {
  const int rank = static_cast<int>(size.size());
  require(rank > 0 && may_equal(image.shape(), Shape{rank}), "a window of ", size, " needs ", rank,
          " spatial sizes");
  window.check(size);
  const Wire counts = window_counts(image, size, window);
  Wire pixel = image.scalar(0);
  Wire is_inside = to_bool(image.scalar(1));
  for (int axis = 0; axis < rank; ++axis) {
    const Wire length = pick(image, 0, axis);
    const Wire index = tap_indices(length, pick(counts, 0, axis), size, window, axis);
    pixel = pixel * length + index;
    is_inside = is_inside & ((index >= 0) & (index < length));
  }
  return merge_axes(select(is_inside, pixel, pixel_count(image)), rank, 2 * rank);
}

Wire spatial_sizes_of(Wire x) { return sizes_of(x, 1, x.rank() - 1); }

Wire take_pixels(Wire x, Wire pixels, Wire fill) {
  const Wire rows = merge_axes(x, 1, x.rank() - 1);
  return take(pad(rows, {0, 0, 0}, {0, 1, 0}, ops::Pad::Mode::constant, fill), pixels, 1);
}

}  // namespace

Wire unfold(Wire x, const Axes& size, const ops::Window& window, Wire fill) {
  return take_pixels(x, pixels_under(spatial_sizes_of(x), size, window), fill);
}

Wire fold(Wire patches, Wire image, const Axes& size, const ops::Window& window) {
  const Wire pixels =
      merge_axes(pixels_under(image, size, window), 0, static_cast<int>(size.size()));
  const Wire taps = transpose(merge_axes(patches, 1, patches.rank() - 2), {1, 2, 0, 3});
  // The last row collects what falls in the padding.
  const Wire zeros = expand(taps.scalar(0), {pixel_count(image) + 1, sizes_of(taps, 2, 4)});
  const Wire sums =
      emit(ops::ScatterND{ops::ScatterND::Update::add}, {zeros, unsqueeze(pixels, {2}), taps});
  return reshape(move_axis(slice(sums, 0, 0, -1), 0, 1),
                 {size_of(taps, 2), image, size_of(taps, 3)});
}

Wire max_pool_indices(const ops::Pool& pool, Wire x, Wire maxima) {
  const Wire image = spatial_sizes_of(x);
  const Wire pixels = pixels_under(image, pool.size, pool.window);
  const Wire taps = take_pixels(x, pixels, {});
  // A NaN is its window's maximum, though it equals nothing.
  const Wire is_maximum = equal(taps, unsqueeze(maxima, {-2})) | is_nan(taps);
  return reduce(Reduction::min, select(is_maximum, unsqueeze(pixels, {-1}), pixel_count(image)),
                {-2});
}

Wire max_unpool(Wire maxima, Wire indices, Wire image) {
  const int last = maxima.rank() - 1;
  const Wire batch = size_of(maxima, 0);
  const Wire channels = size_of(maxima, last);
  const Wire zeros = expand(maxima.scalar(0), {batch, pixel_count(image), channels});
  return reshape(
      scatter_elements(zeros, merge_axes(indices, 1, last), merge_axes(maxima, 1, last), 1),
      {batch, image, channels});
}

}  // namespace netlift
