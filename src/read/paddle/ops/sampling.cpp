#include <cmath>

#include "compose/channels.h"
#include "compose/grid_sample.h"
#include "compose/patches.h"
#include "ops/conv.h"
#include "read/paddle/ops/table.h"

// Ops that read an image at points or in patches.
namespace netlift::paddle {
namespace {

Wire grid_sample_op(OpReader& op) {
  using enum GridSampling::Interpolation;
  using enum GridSampling::Outside;
  const GridSampling sampling{
      op.choice<GridSampling::Interpolation>(
          "mode", {{"bilinear", linear}, {"nearest", op.is_from_json() ? nearest : nearest_away}}),
      op.choice<GridSampling::Outside>(
          "padding_mode", {{"zeros", zeros}, {"border", border}, {"reflection", reflection}}),
      op.flag("align_corners", true)};
  const Wire x = op.input();
  const Wire grid = op.input("Grid");
  const ChannelLayout layout{false, x.rank()};
  Wire y = grid_sample(layout.to_last(x), grid, sampling);
  if (x.rank() == 5 && sampling.interpolation == nearest_away && sampling.outside == zeros) {
    // In a volume, Paddle 2 asks whether a point lies between the outer centres before rounding it.
    const Wire sizes = cast(reverse(sizes_of(x, 2, 5), 0), grid.dtype());
    const Wire reach = sampling.aligns_corners ? grid.scalar(1) : 1 - 1 / sizes;
    y = only_where(reduce(Reduction::min, magnitude(grid) <= reach, {-1}, true), y);
  }
  return layout.from_last(y);
}

Wire affine_grid_op(OpReader& op) {
  Wire theta = op.input("Theta");
  Wire sizes = op.required_sizes("OutputShape output_shape");
  if (theta.shape()[-1].is_number()) sizes = reshape(sizes, {theta.shape()[-1].number() + 1});
  sizes = slice(sizes, 0, 2);
  const bool aligns_corners = op.flag("align_corners", true);
  if (aligns_corners) {
    // Paddle divides by the count of steps between the corners, so a size of 1 gives only NaN.
    const Wire steps = cast(reduce_all(Reduction::min, sizes) - 1, theta.dtype());
    theta = select(equal(steps, 0), theta.scalar(NAN), theta);
  }
  return affine_grid(theta, sizes, aligns_corners);
}

// Unlike a convolution, these list the padding as top, left, bottom, right.
ops::Window patch_window(OpReader& op) {
  const Integers sides = op.integers("paddings");
  require(sides.size() == 4, "expected four paddings but found ", sides);
  return {op.integers("strides"),
          op.integers("dilations"),
          ops::Padding::given,
          {sides[0], sides[1]},
          {sides[2], sides[3]}};
}

// As [batch, channels * taps, windows].
Wire unfold_op(OpReader& op) {
  const Wire patches = unfold(ChannelLayout{false, 4}.to_last(op.input()),
                              op.integers("kernel_sizes"), patch_window(op));
  return merge_axes(transpose(merge_axes(patches, 1, 3), {0, 3, 2, 1}), 1, 3);
}

Wire fold_op(OpReader& op) {
  const Wire x = with_rank(op.input(), 3);
  const Integers size = op.integers("kernel_sizes");
  const Wire taps = reduce_all(Reduction::product, x.integers(size));
  const Wire patches = reshape(x, {size_of(x, 0), size_of(x, 1) / taps, taps, size_of(x, 2)});
  return ChannelLayout{false, 4}.from_last(fold(
      transpose(patches, {0, 3, 2, 1}), op.required_sizes("output_sizes"), size, patch_window(op)));
}

// Samples the image under each tap, moved by its offset, and then convolves with a 1 x 1 kernel.
// Each group of channels that shares offsets is sampled as an image of its own.
Wire deformable_convolution(OpReader& op) {
  op.ignore("im2col_step");
  const Wire x = with_rank(op.input("Input"), 4);
  const Wire weights = with_rank(op.input("Filter"), 4);
  const Wire given = with_rank(op.input("Offset"), 4);
  const Integers kernel = weights.shape().part(2, 4).sizes();
  const ops::Window window = window_of(op, kernel);
  const Wire groups = x.integers({op.integer("deformable_groups", 1)});
  const Wire images = size_of(x, 0) * groups;
  const Wire channels = size_of(x, 1) / groups;
  const Wire taps = sizes_of(weights, 2, 4);
  const Wire windows = sizes_of(given, 2, 4);

  const Wire offsets = reshape(given, {images, taps, 2, windows});
  std::vector<Wire> indices;
  for (int axis = 0; axis < 2; ++axis) {
    const Wire starts = arange(pick(windows, 0, axis)) * x.integers({window.stride(axis)}) -
                        x.integers({window.pad_before(axis)});
    const Wire reach = arange(pick(taps, 0, axis)) * x.integers({window.dilation(axis)});
    indices.push_back(cast(along(reach, axis, 4) + along(starts, axis + 2, 4), x.dtype()) +
                      pick(offsets, 3, axis));
  }
  const Wire grouped = move_axis(reshape(x, {images, channels, sizes_of(x, 2, 4)}), 1, 3);
  Wire samples = sample_at(grouped, indices, {});
  if (const Wire mask = op.optional_input("Mask"))
    samples = samples * reshape(mask, {images, taps, windows, 1});
  samples = reshape(merge_axes(samples, 1, 3),
                    {size_of(x, 0), groups, kernel[0] * kernel[1], windows, channels});
  const Wire columns = merge_axes(transpose(samples, {0, 3, 4, 1, 5, 2}), 3, 6);
  const Wire pointwise = unsqueeze(transpose(merge_axes(weights, 1, 4), {1, 0}), {0, 1});
  return move_axis(emit(ops::Conv{{}, op.integer("groups", 1)}, {columns, pointwise}), 3, 1);
}

}  // namespace

OpFamily sampling_ops() {
  return {
      {"grid_sample grid_sampler", grid_sample_op, "X Grid", "Output"},
      {"affine_grid", affine_grid_op, "Theta OutputShape", "Output"},
      {"unfold", unfold_op, "X", "Y"},
      {"fold", fold_op, "X", "Y"},
      {"deformable_conv deformable_conv_v1", deformable_convolution, "Input Offset Filter Mask",
       "Output"},
  };
}

}  // namespace netlift::paddle
