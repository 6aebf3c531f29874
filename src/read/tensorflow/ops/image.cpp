// Resizing, cropping and the choice among detected boxes.

#include <array>
#include <cmath>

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

// Whatever the images' dtype, a blend of them is float32.
Wire float_images(const Call& call) { return cast(with_rank(call[0], 4), DType::float32); }

template <Method method>
Wire resize(Call& call) {
  const bool aligns = call.flag("align_corners");
  const bool centers = call.flag("half_pixel_centers");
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
              {method == Method::nearest ? with_rank(call[0], 4) : float_images(call), call[1]});
}

// What `tf.image.resize` emits for its wider kernels and for antialiasing.
Wire scale_and_translate(Call& call) {
  constexpr std::array methods{Method::lanczos3, Method::lanczos5, Method::gaussian,
                               Method::linear,   Method::cubic,    Method::mitchell};
  const int kernel = call.choice("kernel_type", {"lanczos3", "lanczos5", "gaussian", "triangle",
                                                 "keyscubic", "mitchellcubic"});
  const Wire x = float_images(call);
  const Wire scale = cast(call[1], DType::float32) / cast(sizes_of(x, 1, 3), DType::float32);
  const Wire only_resizes =
      both(compare(Relation::equal, call[2], scale), compare(Relation::equal, call[3], 0));
  const ops::Resize op{.axes = {1, 2},
                       .method = methods[kernel],
                       .drops_outside = true,
                       .antialias = call.flag("antialias", true)};
  return emit(op,
              {provided(x, only_resizes, "only a plain resize is supported, with no translation"),
               call[1]});
}

Wire crop_and_resize(Call& call) {
  const ops::CropAndResize op{call.choice("method", {"bilinear", "nearest"}) == 1,
                              call.real("extrapolation_value", 0)};
  return emit(op, {float_images(call), with_rank(call[1], 2), with_rank(call[2], 1), call[3]});
}

Wire depth_to_space(Call& call) {
  const Layout layout(call, 4);
  const int block = call.count("block_size");
  const Wire x = layout.enter(call[0]);
  const Wire channels = size_of(x, 3) / block / block;
  const Wire tiles = reshape(x, {sizes_of(x, 0, 3), block, block, channels});
  return layout.leave(
      reshape(transpose(tiles, {0, 1, 3, 2, 4, 5}),
              {size_of(x, 0), size_of(x, 1) * block, size_of(x, 2) * block, channels}));
}

Wire space_to_depth(Call& call) {
  const Layout layout(call, 4);
  const int block = call.count("block_size");
  const Wire x = layout.enter(call[0]);
  const Wire rows = size_of(x, 1) / block;
  const Wire columns = size_of(x, 2) / block;
  const Wire tiles = reshape(x, {size_of(x, 0), rows, block, columns, block, size_of(x, 3)});
  return layout.leave(reshape(transpose(tiles, {0, 1, 3, 2, 4, 5}),
                              {size_of(x, 0), rows, columns, size_of(x, 3) * block * block}));
}

Wire padded_to(Wire list, Wire length) {
  return slice(concat({list, full(size_list(list, {length}), list.dtype(), 0)}, 0), 0, 0, length);
}

// Each version of the op takes one more operand.
Items suppress(Call& call) {
  const auto operand = [&](int index, double absent) {
    return index < call.size() ? cast(call[index], DType::float32)
                               : call.scalar(DType::float32, absent);
  };
  const std::vector<Wire> kept =
      emit_all(ops::NonMaxSuppression{},
               {unsqueeze(with_rank(operand(0, 0), 2), {0, 1}),
                unsqueeze(with_rank(operand(1, 0), 1), {0, 1}), call[2],
                operand(3, call.real("iou_threshold", 0.5)), operand(4, -HUGE_VAL), operand(5, 0)});
  Wire indices = int32(pick(kept[0], 1, 2));
  Wire scores = cast(kept[1], call[1].dtype());
  const Wire count = int32(length_of(indices, 0));
  if (call.flag("pad_to_max_output_size")) {
    indices = padded_to(indices, call[2]);
    scores = padded_to(scores, call[2]);
  }
  if (call.node.op.ends_with("V5")) return {indices, scores, count};
  if (call.node.op.ends_with("V4")) return {indices, count};
  return {indices};
}

// Suppresses within each class, and then takes each image's best boxes, padded with zeros.
Items suppress_by_class(Call& call) {
  const Wire boxes = transpose(call[0], {0, 2, 1, 3});
  const Wire scores = transpose(call[1], {0, 2, 1});
  const Wire classes = length_of(scores, 1);
  const Wire count = length_of(scores, 2);
  Wire total = int64(call[3]);
  if (call.flag("pad_per_class")) total = minimum(total, int64(call[2]) * classes);
  const std::vector<Wire> kept =
      emit_all(ops::NonMaxSuppression{}, {boxes, scores, call[2], call[4], call[5]});

  const Wire table =
      emit(ops::ScatterND{}, {full(shape_of(scores), scores.dtype(), -HUGE_VAL), kept[0], kept[1]});
  const Wire spare =
      full(size_list(scores, {size_of(scores, 0), total}), scores.dtype(), -HUGE_VAL);
  const std::vector<Wire> best =
      emit_all(ops::TopK{}, {concat({merge_axes(table, 1, 3), spare}, 1), total});
  const Wire is_found = compare(Relation::greater, best[0], -HUGE_VAL);
  const Wire places = select(is_found, best[1], total.scalar(0));
  const Wire box_places = binary(BinaryFunction::remainder, places, length_of(boxes, 1) * count);
  Wire corners = take(merge_axes(boxes, 1, 3), box_places, 1, 1);
  if (call.flag("clip_boxes", true)) corners = activate(Activation::relu(1), corners);
  return {select(unsqueeze(is_found, {2}), corners, corners.scalar(0)),
          select(is_found, best[0], scores.scalar(0)), cast(places / count, scores.dtype()),
          reduce(Reduction::sum, int32(is_found), {1})};
}

}  // namespace

Table image_ops() {
  return {
      {"CombinedNonMaxSuppression", suppress_by_class},
      {"CropAndResize", crop_and_resize},
      {"DepthToSpace", depth_to_space},
      {"NonMaxSuppression", suppress},
      {"NonMaxSuppressionV2", suppress},
      {"NonMaxSuppressionV3", suppress},
      {"NonMaxSuppressionV4", suppress},
      {"NonMaxSuppressionV5", suppress},
      {"ResizeArea", resize<Method::area>},
      {"ResizeBicubic", resize<Method::cubic>},
      {"ResizeBilinear", resize<Method::linear>},
      {"ResizeNearestNeighbor", resize<Method::nearest>},
      {"ScaleAndTranslate", scale_and_translate},
      {"SpaceToDepth", space_to_depth},
  };
}

}  // namespace netlift::tensorflow
