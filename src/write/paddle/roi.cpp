// RoI pooling and RoI align, as in the second stage of a detector.
#include "base/fail.h"
#include "ops/roi_align.h"
#include "ops/roi_pool.h"
#include "write/paddle/dialect.h"

namespace netlift::write::paddle {
namespace {

// Paddle wants the boxes sorted by image, with a count for each image. The results are put back in
// the boxes' own order.
Wire write_roi_op(NodeWriter& node, const char* type, Wire boxes, Attributes attributes,
                  bool gives_indices) {
  const Wire images = int64(node[2]);
  const Wire order = argsort(images, 0);
  const Wire counts = bincount(images, size_of(node[0], 0));
  const Fact crops = channels_first_result(node);
  attributes.insert(
      {{"pooled_height", crops.shape[2].number()}, {"pooled_width", crops.shape[3].number()}});
  Results results{{"Out", crops}};
  if (gives_indices) results.push_back({"Argmax", {DType::int64, crops.shape}});
  const Wire pooled = write_op(node, type,
                               {{"X", channels_first(node[0], 4)},
                                {"ROIs", take_nonnegative(boxes, order)},
                                {"RoisNum", int32(counts)}},
                               std::move(attributes), results)[0];
  return channels_last(take_nonnegative(pooled, argsort(order, 0)), 4);
}

Wire write_roi_align(NodeWriter& node, const ops::RoiAlign& op) {
  require(!op.takes_maximum, "its roi_align takes no maximum");
  const auto aligned = [&](Wire boxes) {
    return write_roi_op(node, "roi_align", boxes,
                        {{"spatial_scale", op.scale},
                         {"sampling_ratio", op.samples > 0 ? op.samples : -1},
                         {"aligned", op.half_pixel}},
                        false);
  };
  if (op.samples > 0 || !op.half_pixel) return aligned(node[1]);
  // A box without area has no samples, and gives zeros. Paddle would divide by their number.
  const Wire corners = node[1] * op.scale - 0.5;
  const Wire is_ordered = slice(corners, 1, 0, 2) < slice(corners, 1, 2, 4);
  const Wire has_area = slice(is_ordered, 1, 0, 1) & slice(is_ordered, 1, 1, 2);
  const Wire y = aligned(only_where(has_area, node[1]));
  return only_where(unsqueeze(has_area, {2, 3}), y);
}

}  // namespace

void add_roi_ops(TranslationTable& table) {
  table.add<ops::RoiAlign>(write_roi_align);
  table.add<ops::RoiPool>([](NodeWriter& node, const ops::RoiPool& op) {
    return write_roi_op(node, "roi_pool", node[1], {{"spatial_scale", op.scale}}, true);
  });
}

}  // namespace netlift::write::paddle
