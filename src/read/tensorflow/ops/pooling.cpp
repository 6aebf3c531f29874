// Ops that slide a window and are no convolution.

#include <cmath>

#include "compose/patches.h"
#include "ops/pool.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/layout.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

using PoolKind = ops::Pool::Kind;

ops::Pool pooling(PoolKind kind, Axes size, ops::Window window) {
  return {.kind = kind,
          .size = std::move(size),
          .window = std::move(window),
          .skips_nan = kind == PoolKind::max};
}

// Maxout. TensorFlow has it only for windows that tile the channels of one pixel.
Wire pool_channels(Call& call, std::int64_t size) {
  call.ignore({"padding", "explicit_paddings"});
  const Wire x = with_rank(call[0], 4);
  const Wire groups = size_of(x, 3) / static_cast<double>(size);
  // Reshaping fails unless the size divides the channels.
  const Wire rows = reshape(reshape(x, {sizes_of(x, 0, 3), groups, size}), {-1, size, 1});
  return reshape(emit(pooling(PoolKind::max, {size}, {}), {rows}), {sizes_of(x, 0, 3), groups});
}

template <PoolKind kind, int rank>
Wire pool(Call& call) {
  const Layout layout(call, rank);
  const bool has_operands = call.node.op == "MaxPoolV2";
  const Axes size = has_operands ? call.known(1, "window's sizes") : call.integers("ksize");
  const Axes strides = has_operands ? call.known(2, "strides") : call.integers("strides");
  const bool spans_channels = kind == PoolKind::max && layout.first_spatial_axis() == 1 &&
                              size.size() == 4 && size[3] > 1 && size == Axes{1, 1, 1, size[3]};
  if (spans_channels && strides == size) return pool_channels(call, size[3]);
  const ops::Pool op =
      pooling(kind, layout.spatial(size, "window sizes"), layout.window(call, strides));
  return layout.leave(emit(op, {layout.enter(call[0])}));
}

// An index counts the elements of an image, or of the whole batch.
Items pool_with_indices(Call& call) {
  const Layout layout(call, 4);
  const ops::Pool op{PoolKind::max, layout.spatial(call.integers("ksize"), "window sizes"),
                     layout.window(call, call.integers("strides"))};
  const Wire x = layout.enter(call[0]);
  const Wire pixel_count = length_of(x, 1) * length_of(x, 2);
  const Wire numbers =
      is_float(x.dtype()) ? select(compare(Relation::equal, x, x), x, x.scalar(-HUGE_VAL)) : x;
  Wire maxima = emit(op, {numbers});
  Wire pixels = ops::max_pool_indices(op, numbers, maxima);
  if (is_float(x.dtype())) {
    // A NaN never takes the place of an earlier element, and none takes the place of a first NaN.
    const Wire order =
        reshape(cast(count_to(pixel_count), DType::float64), {1, sizes_of(x, 1, 3), 1});
    const Wire first = int64(-emit(op, {-order}));
    const Wire first_values = take(merge_axes(x, 1, 3), squeeze(first, {0, 3}), 1);
    const Wire is_number = compare(Relation::equal, first_values, first_values);
    maxima = select(is_number, maxima, first_values);
    pixels = select(is_number, pixels, first);
  }
  if (call.flag("include_batch_in_index")) {
    pixels = pixels + with_trailing_axes(count_to(length_of(x, 0)) * pixel_count, 3);
  }
  const Wire channels = length_of(x, 3);
  return {maxima,
          cast(pixels * channels + count_to(channels), call.dtype("Targmax", DType::int64))};
}

// [batch, windows..., taps, channels]
Wire taps_of(Call& call, int rank, const Axes& size, Wire outside) {
  const Layout layout(call, rank);
  ops::Window window = layout.window(call, call.integers("strides"));
  if (rank == 4) window.dilations = layout.spatial(call.integers("rates"), "rates");
  return ops::unfold(layout.enter(call[0]), size, window, outside);
}

template <int rank>
Wire patches(Call& call) {
  const Axes size = Layout(call, rank).spatial(call.integers("ksizes"), "window sizes");
  return merge_axes(taps_of(call, rank, size, {}), rank - 1, rank + 1);
}

// Grey-scale morphology: the largest sum of an element and its tap.
Wire dilation(Call& call) {
  const Wire filter = with_rank(call[1], 3);
  require(filter.shape().is_fixed(),
          "the shape of its filter is not known; fix the inputs' shapes with --shape");
  const Wire taps = taps_of(call, 4, filter.shape().part(0, 2).sizes(), filter.scalar(-HUGE_VAL));
  return reduce(Reduction::max, nan_as_worst(taps + merge_axes(filter, 0, 2), true), {3});
}

}  // namespace

Table pooling_ops() {
  return {
      {"AvgPool", pool<PoolKind::average, 4>},
      {"AvgPool3D", pool<PoolKind::average, 5>},
      {"Dilation2D", dilation},
      {"ExtractImagePatches", patches<4>},
      {"ExtractVolumePatches", patches<5>},
      {"MaxPool", pool<PoolKind::max, 4>},
      {"MaxPool3D", pool<PoolKind::max, 5>},
      {"MaxPoolV2", pool<PoolKind::max, 4>},
      {"MaxPoolWithArgmax", pool_with_indices},
  };
}

}  // namespace netlift::tensorflow
