// Pooling, and other sliding-window ops apart from convolution.

#include <cmath>

#include "base/option.h"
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

// Max pooling across channels (maxout). TensorFlow allows it only for non-overlapping windows
// within one pixel.
Wire pool_channels(NodeContext& node, std::int64_t size) {
  node.ignore("padding explicit_paddings");
  const Wire x = with_rank(node[0], 4);
  const Wire groups = size_of(x, 3) / static_cast<double>(size);
  // Reshaping fails unless the size divides the channels.
  const Wire rows = reshape(reshape(x, {sizes_of(x, 0, 3), groups, size}), {-1, size, 1});
  return reshape(emit(pooling(PoolKind::max, {size}, {}), {rows}), {sizes_of(x, 0, 3), groups});
}

template <PoolKind kind, int rank>
Wire read_pool(NodeContext& node) {
  const DataFormat layout(node, rank);
  const bool has_operands = node.def.op == "MaxPoolV2";
  const Axes size =
      has_operands ? node.constant_integers(1, "window's sizes") : node.integers("ksize");
  const Axes strides =
      has_operands ? node.constant_integers(2, "strides") : node.integers("strides");
  const bool spans_channels = kind == PoolKind::max && layout.first_spatial_axis() == 1 &&
                              size.size() == 4 && size[3] > 1 && size == Axes{1, 1, 1, size[3]};
  if (spans_channels && strides == size) return pool_channels(node, size[3]);
  const ops::Pool op =
      pooling(kind, layout.spatial(size, "window sizes"), layout.window(node, strides));
  return layout.from_last(emit(op, {layout.to_last(node[0])}));
}

// Each index is a flat index into one image or, with `include_batch_in_index`, into the whole
// batch.
EdgeValues read_max_pool_with_argmax(NodeContext& node) {
  const DataFormat layout(node, 4);
  const ops::Pool op{PoolKind::max, layout.spatial(node.integers("ksize"), "window sizes"),
                     layout.window(node, node.integers("strides"))};
  const Wire x = layout.to_last(node[0]);
  const Wire pixel_count = length_of(x, 1) * length_of(x, 2);
  const Wire numbers = is_float(x.dtype()) ? select(equal(x, x), x, x.scalar(-HUGE_VAL)) : x;
  Wire maxima = emit(op, {numbers});
  Wire pixels = max_pool_indices(op, numbers, maxima);
  if (is_float(x.dtype())) {
    // In TensorFlow's kernel a NaN wins only if it is the first element of its window.
    const Wire order =
        reshape(cast(arange(pixel_count), DType::float64), {1, sizes_of(x, 1, 3), 1});
    const Wire first = int64(-emit(op, {-order}));
    const Wire first_values = take_nonnegative(merge_axes(x, 1, 3), squeeze(first, {0, 3}), 1);
    const Wire is_number = equal(first_values, first_values);
    maxima = select(is_number, maxima, first_values);
    pixels = select(is_number, pixels, first);
  }
  if (node.flag("include_batch_in_index")) {
    pixels = pixels + with_trailing_axes(arange(length_of(x, 0)) * pixel_count, 3);
  }
  const Wire channels = length_of(x, 3);
  return {maxima, cast(pixels * channels + arange(channels), node.dtype("Targmax", DType::int64))};
}

// The elements of each window, as [batch, output positions..., window elements, channels].
Wire sliding_windows(NodeContext& node, int rank, const Axes& size, Wire outside) {
  const DataFormat layout(node, rank);
  ops::Window window = layout.window(node, node.integers("strides"));
  if (rank == 4) window.dilations = layout.spatial(node.integers("rates"), "rates");
  return unfold(layout.to_last(node[0]), size, window, outside);
}

template <int rank>
Wire read_extract_patches(NodeContext& node) {
  const Axes size = DataFormat(node, rank).spatial(node.integers("ksizes"), "window sizes");
  return merge_axes(sliding_windows(node, rank, size, {}), rank - 1, rank + 1);
}

// Grey-scale morphological dilation: the maximum over each window of input plus filter.
Wire read_dilation_2d(NodeContext& node) {
  const Wire filter = with_rank(node[1], 3);
  require(filter.shape().is_fixed(),
          "the shape of its filter is not known; fix the inputs' shapes with ", option("shapes"));
  const Wire windows =
      sliding_windows(node, 4, filter.shape().part(0, 2).sizes(), filter.scalar(-HUGE_VAL));
  return reduce(Reduction::max, nan_as_worst(windows + merge_axes(filter, 0, 2), true), {3});
}

}  // namespace

Family pooling_ops() {
  return {
      {"AvgPool", read_pool<PoolKind::average, 4>},
      {"AvgPool3D", read_pool<PoolKind::average, 5>},
      {"Dilation2D", read_dilation_2d},
      {"ExtractImagePatches", read_extract_patches<4>},
      {"ExtractVolumePatches", read_extract_patches<5>},
      {"MaxPool MaxPoolV2", read_pool<PoolKind::max, 4>},
      {"MaxPool3D", read_pool<PoolKind::max, 5>},
      {"MaxPoolWithArgmax", read_max_pool_with_argmax},
  };
}

}  // namespace netlift::tensorflow
