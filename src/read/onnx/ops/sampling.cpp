#include "compose/grid_sample.h"
#include "ops/roi_align.h"
#include "ops/roi_pool.h"
#include "read/onnx/ops/common.h"

namespace netlift::onnx {
namespace {

Wire read_grid_sample(NodeContext& node) {
  using Interpolation = GridSampling::Interpolation;
  using Outside = GridSampling::Outside;
  const GridSampling sampling{
      node.choice<Interpolation>("mode", {{"linear", Interpolation::linear},
                                          {"bilinear", Interpolation::linear},
                                          {"nearest", Interpolation::nearest},
                                          {"cubic", Interpolation::cubic},
                                          {"bicubic", Interpolation::cubic}}),
      node.choice<Outside>("padding_mode", {{"zeros", Outside::zeros},
                                            {"border", Outside::border},
                                            {"reflection", Outside::reflection}}),
      node.flag("align_corners")};
  const int rank = node[0].rank();
  return channels_first(grid_sample(channels_last(node[0], rank), node[1], sampling), rank);
}

Wire read_affine_grid(NodeContext& node) {
  const Wire sizes = slice(node[1], 0, 2);
  // Defers the node until the number of spatial axes is known.
  known_size(sizes.shape()[0]);
  return affine_grid(node[0], sizes, node.flag("align_corners"));
}

// The input position of each kernel element along one axis, before the offsets are added. Its shape
// broadcasts to [kernel..., output...].
Wire base_positions(Wire offsets, const ops::Window& window, const Axes& size, int axis) {
  const int rank = static_cast<int>(size.size());
  const Wire taps =
      arange(offsets.integers({size[axis]})) * static_cast<double>(window.dilation(axis));
  const Wire starts =
      arange(size_of(offsets, axis - rank)) * static_cast<double>(window.stride(axis)) -
      static_cast<double>(window.pad_before(axis));
  return cast(along(taps, axis, 2 * rank) + along(starts, axis, rank), offsets.dtype());
}

Wire read_deform_conv(NodeContext& node) {
  const Wire x = node[0];
  const Wire kernel = node[1];
  const int rank = kernel.rank() - 2;
  const Axes size = kernel_size(node, kernel);
  const ops::Window window = read_window(node, size.size());
  const Wire outputs = sizes_of(node[2], 2, rank + 2);
  require(may_equal(window.output_shape(x.shape().part(2, rank + 2), size),
                    node[2].shape().part(2, rank + 2)),
          "offsets of shape ", node[2].shape(), " do not suit an input of shape ", x.shape());
  const Wire batch = size_of(x, 0);
  // Each group of channels that shares offsets is sampled as an image of its own.
  const Wire images = batch * x.integers({node.integer("offset_group", 1)});
  const Wire offsets = reshape(node[2], {images, x.integers(size), rank, outputs});
  std::vector<Wire> positions;
  for (int axis = 0; axis < rank; ++axis) {
    positions.push_back(pick(offsets, rank + 1, axis) +
                        base_positions(offsets, window, size, axis));
  }
  const Wire grouped = reshape(x, {images, -1, sizes_of(x, 2, rank + 2)});
  Wire patches = sample_at(channels_last(grouped, rank + 2), positions, {});
  if (node.optional(4))
    patches = patches * reshape(node[4], {images, x.integers(size), outputs, 1});

  const std::int64_t groups = node.integer("group", 1);
  const Wire filters = reshape(kernel, {groups, size_of(kernel, 0) / x.integers({groups}), -1});
  const Wire columns = reshape(move_axis(patches, -1, 1), {batch, groups, size_of(filters, 2), -1});
  const Wire y = reshape(matmul(filters, columns), {batch, size_of(kernel, 0), outputs});
  return node.optional(3) ? y + along(node[3], 1, rank + 2) : y;
}

Wire read_roi_align(NodeContext& node) {
  const ops::RoiAlign op{
      .height = node.integer("output_height", 1),
      .width = node.integer("output_width", 1),
      .samples = node.integer("sampling_ratio", 0),
      .scale = node.number("spatial_scale", 1),
      .half_pixel = node.opset() >= 16 &&
                    node.choice<bool>("coordinate_transformation_mode",
                                      {{"half_pixel", true}, {"output_half_pixel", false}}),
      .takes_maximum = node.choice<bool>("mode", {{"avg", false}, {"max", true}})};
  return channels_first(emit(op, {channels_last(node[0], 4), node[1], node[2]}), 4);
}

// Each row of the second input is a batch index followed by a box.
Wire read_max_roi_pool(NodeContext& node) {
  const Axes bins = node.integers("pooled_shape");
  require(bins.size() == 2, "the pooled_shape needs a height and a width, not ", bins);
  const Wire images = int64(pick(node[1], 1, 0));
  return channels_first(emit(ops::RoiPool{bins[0], bins[1], node.number("spatial_scale", 1)},
                             {channels_last(node[0], 4), slice(node[1], 1, 1), images}),
                        4);
}

}  // namespace

Family sampling_ops() {
  return {
      {"AffineGrid", read_affine_grid, in_float32}, {"DeformConv", read_deform_conv, in_float32},
      {"GridSample", read_grid_sample, in_float32}, {"MaxRoiPool", read_max_roi_pool, in_float32},
      {"RoiAlign", read_roi_align, in_float32},
  };
}

}  // namespace netlift::onnx
