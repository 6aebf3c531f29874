// Ops on images: colours, resizing, warping, cropping and non-maximum suppression.

#include <array>
#include <cmath>

#include "compose/color.h"
#include "compose/projective_transform.h"
#include "compose/shuffle.h"
#include "ops/crop_and_resize.h"
#include "ops/gather_nd.h"
#include "ops/non_max_suppression.h"
#include "ops/resize.h"
#include "ops/top_k.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/layout.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

using Method = ops::Resize::Method;
using Grid = ops::Resize::Grid;

// Interpolation gives float32, whatever the images' dtype.
Wire float_images(const NodeContext& node) { return cast(with_rank(node[0], 4), DType::float32); }

template <Method method>
Wire read_resize(NodeContext& node) {
  const bool aligns = node.flag("align_corners");
  const bool centers = node.flag("half_pixel_centers");
  require(!aligns || !centers, "align_corners and half_pixel_centers exclude each other");
  require(!aligns || method != Method::area, "align_corners is not supported");
  ops::Resize op{{1, 2},
                 method,
                 aligns    ? Grid::align_corners
                 : centers ? Grid::half_pixel
                           : Grid::asymmetric};
  if (op.grid == Grid::asymmetric) op.rounding = ops::Resize::Rounding::down;
  if (method == Method::cubic) {
    op.cubic_slope = centers ? -0.5 : -0.75;
    op.drops_outside = centers;
    op.table_steps = 1024;
  }
  return emit(op,
              {method == Method::nearest ? with_rank(node[0], 4) : float_images(node), node[1]});
}

// What `tf.image.resize` emits for its wider kernels and for antialiasing.
Wire read_scale_and_translate(NodeContext& node) {
  constexpr std::array methods{Method::lanczos3, Method::lanczos5, Method::gaussian,
                               Method::linear,   Method::cubic,    Method::mitchell};
  const int kernel = node.choice("kernel_type", {"lanczos3", "lanczos5", "gaussian", "triangle",
                                                 "keyscubic", "mitchellcubic"});
  const Wire x = float_images(node);
  const Wire scale = cast(node[1], DType::float32) / cast(sizes_of(x, 1, 3), DType::float32);
  const Wire only_resizes = equal(node[2], scale) & equal(node[3], 0);
  const ops::Resize op{.axes = {1, 2},
                       .method = methods[kernel],
                       .drops_outside = true,
                       .antialias = node.flag("antialias", true)};
  return emit(op,
              {with_check(x, only_resizes, "only a plain resize is supported, with no translation"),
               node[1]});
}

Wire read_crop_and_resize(NodeContext& node) {
  const ops::CropAndResize op{node.choice("method", {"bilinear", "nearest"}) == 1,
                              node.number("extrapolation_value", 0)};
  return emit(op, {float_images(node), with_rank(node[1], 2), with_rank(node[2], 1), node[3]});
}

// The operands are the images, the first eight entries of one matrix or of one for each image, the
// result's height and width, and in the last version the fill value.
Wire read_projective_transform(NodeContext& node) {
  // This attribute only repeats the images' dtype.
  node.ignore("dtype");
  const bool is_nearest = node.choice("interpolation", {"BILINEAR", "NEAREST"}) == 1;
  const auto mode =
      static_cast<FillMode>(node.choice("fill_mode", {"CONSTANT", "REFLECT", "WRAP", "NEAREST"}));
  const Wire images = with_rank(node[0], 4);
  const Wire sizes = node.size() > 2 ? node[2] : sizes_of(images, 1, 3);
  const Wire fill = node.size() > 3 ? cast(node[3], images.dtype()) : images.scalar(0);
  return projective_transform(images, with_rank(node[1], 2), sizes, fill, mode, is_nearest);
}

// DepthToSpace and SpaceToDepth.
template <Wire (*rearrange)(Wire, std::int64_t block, BlockOrder)>
Wire read_block_rearrangement(NodeContext& node) {
  const DataFormat layout(node, 4);
  return layout.from_last(
      rearrange(layout.to_last(node[0]), node.count("block_size"), BlockOrder::channel_last));
}

Wire padded_to(Wire list, Wire length) {
  return slice(concat({list, full(size_list(list, {length}), list.dtype(), 0)}, 0), 0, 0, length);
}

// Each version of the op takes one more operand.
EdgeValues read_non_max_suppression(NodeContext& node) {
  const auto operand = [&](int index, double absent) {
    return index < node.size() ? cast(node[index], DType::float32)
                               : node.scalar(DType::float32, absent);
  };
  const std::vector<Wire> kept =
      emit_all(ops::NonMaxSuppression{}, {unsqueeze(with_rank(operand(0, 0), 2), {0, 1}),
                                          unsqueeze(with_rank(operand(1, 0), 1), {0, 1}), node[2],
                                          operand(3, node.number("iou_threshold", 0.5)),
                                          operand(4, -HUGE_VAL), operand(5, 0)});
  Wire indices = int32(pick(kept[0], 1, 2));
  Wire scores = cast(kept[1], node[1].dtype());
  const Wire count = int32(length_of(indices, 0));
  if (node.flag("pad_to_max_output_size")) {
    indices = padded_to(indices, node[2]);
    scores = padded_to(scores, node[2]);
  }
  if (node.def.op.ends_with("V5")) return {indices, scores, count};
  if (node.def.op.ends_with("V4")) return {indices, count};
  return {indices};
}

// Suppresses within each class, and then takes each image's best boxes, padded with zeros.
EdgeValues read_combined_non_max_suppression(NodeContext& node) {
  const Wire boxes = transpose(node[0], {0, 2, 1, 3});
  const Wire scores = transpose(node[1], {0, 2, 1});
  const Wire classes = length_of(scores, 1);
  const Wire count = length_of(scores, 2);
  Wire total = int64(node[3]);
  if (node.flag("pad_per_class")) total = minimum(total, int64(node[2]) * classes);
  const std::vector<Wire> kept =
      emit_all(ops::NonMaxSuppression{}, {boxes, scores, node[2], node[4], node[5]});

  const Wire table =
      emit(ops::ScatterND{}, {full(shape_of(scores), scores.dtype(), -HUGE_VAL), kept[0], kept[1]});
  const Wire filler =
      full(size_list(scores, {size_of(scores, 0), total}), scores.dtype(), -HUGE_VAL);
  const std::vector<Wire> best =
      emit_all(ops::TopK{}, {concat({merge_axes(table, 1, 3), filler}, 1), total});
  const Wire is_found = best[0] > -HUGE_VAL;
  const Wire positions = only_where(is_found, best[1]);
  const Wire box_positions =
      binary(BinaryFunction::remainder, positions, length_of(boxes, 1) * count);
  Wire corners = take_nonnegative(merge_axes(boxes, 1, 3), box_positions, 1, 1);
  if (node.flag("clip_boxes", true)) corners = activate(Activation::relu(1), corners);
  return {only_where(unsqueeze(is_found, {2}), corners), only_where(is_found, best[0]),
          cast(positions / count, scores.dtype()), sum(int32(is_found), {1})};
}

}  // namespace

Family image_ops() {
  return {
      {"AdjustContrastv2", +[](NodeContext& c) { return adjust_contrast(c[0], c[1]); }},
      {"AdjustHue", +[](NodeContext& c) { return adjust_hue(c[0], c[1]); }},
      {"AdjustSaturation", +[](NodeContext& c) { return adjust_saturation(c[0], c[1]); }},
      {"HSVToRGB", +[](NodeContext& c) { return hsv_to_rgb(c[0]); }},
      {"RGBToHSV", +[](NodeContext& c) { return rgb_to_hsv(c[0]); }},
      {"CombinedNonMaxSuppression", read_combined_non_max_suppression},
      {"CropAndResize", read_crop_and_resize},
      {"DepthToSpace", read_block_rearrangement<depth_to_space>},
      {"ImageProjectiveTransform ImageProjectiveTransformV2 ImageProjectiveTransformV3",
       read_projective_transform},
      {"NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 "
       "NonMaxSuppressionV5",
       read_non_max_suppression},
      {"ResizeArea", read_resize<Method::area>},
      {"ResizeBicubic", read_resize<Method::cubic>},
      {"ResizeBilinear", read_resize<Method::linear>},
      {"ResizeNearestNeighbor", read_resize<Method::nearest>},
      {"ScaleAndTranslate", read_scale_and_translate},
      {"SpaceToDepth", read_block_rearrangement<space_to_depth>},
  };
}

}  // namespace netlift::tensorflow
