// The pooling of boxes, as the second stage of a detector has it.
#include "base/fail.h"
#include "ops/gather_nd.h"
#include "ops/roi_align.h"
#include "ops/roi_pool.h"
#include "ops/top_k.h"
#include "write/paddle/dialect.h"

namespace netlift::paddle_writer {
namespace {

// Paddle takes the boxes in the order of their images, and how many each image has.
Wire write_regions(Call& call, const char* type, Wire boxes, Attributes attributes,
                   bool gives_indices) {
  const auto order_of = [](Wire keys) {
    return emit_all(ops::TopK{0, false}, {keys, size_of(keys, 0)})[1];
  };
  const Wire images = cast(call[2], DType::int64);
  const Wire order = order_of(images);
  const Wire counts = emit(ops::ScatterND{ops::ScatterND::Update::add},
                           {expand(images.scalar(0), {size_of(call[0], 0)}), unsqueeze(images, {1}),
                            ops::spread_like(images.scalar(1), images)});
  const Shape& shape = call.result().shape();
  const Shape crops{shape[0], shape[3], shape[1], shape[2]};
  attributes.insert({{"pooled_height", shape[1].number()}, {"pooled_width", shape[2].number()}});
  Results results{{"Out", {call[0].dtype(), crops}}};
  if (gives_indices) results.push_back({"Argmax", {DType::int64, crops}});
  const Wire pooled = write(call, type,
                            {{"X", ops::channels_first(call[0], 4)},
                             {"ROIs", writing::take(boxes, 0, order)},
                             {"RoisNum", cast(counts, DType::int32)}},
                            std::move(attributes), results)[0];
  return ops::channels_last(writing::take(pooled, 0, order_of(order)), 4);
}

Wire write_roi_align(Call& call, const ops::RoiAlign& op) {
  require(!op.takes_maximum, "its roi_align takes no maximum");
  const auto aligned = [&](Wire boxes) {
    return write_regions(call, "roi_align", boxes,
                         {{"spatial_scale", op.scale},
                          {"sampling_ratio", op.samples > 0 ? op.samples : -1},
                          {"aligned", op.half_pixel}},
                         false);
  };
  if (op.samples > 0 || !op.half_pixel) return aligned(call[1]);
  // A box without area has no samples, and gives zeros. Paddle would divide by their number.
  const Wire corners = call[1] * op.scale - 0.5;
  const Wire is_ordered = writing::is_below(slice(corners, 1, 0, 2), slice(corners, 1, 2, 4));
  const Wire has_area = writing::both(slice(is_ordered, 1, 0, 1), slice(is_ordered, 1, 1, 2));
  const Wire y = aligned(select(has_area, call[1], corners.scalar(0)));
  return select(unsqueeze(has_area, {2, 3}), y, y.scalar(0));
}

}  // namespace

void add_region_ops(Table& table) {
  table.add<ops::RoiAlign>(write_roi_align);
  table.add<ops::RoiPool>([](Call& call, const ops::RoiPool& op) {
    return write_regions(call, "roi_pool", call[1], {{"spatial_scale", op.scale}}, true);
  });
}

}  // namespace netlift::paddle_writer
