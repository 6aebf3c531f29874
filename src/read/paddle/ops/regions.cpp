#include <algorithm>
#include <array>
#include <cmath>

#include "compose/channels.h"
#include "ops/detections.h"
#include "ops/gather.h"
#include "ops/require.h"
#include "ops/roi_align.h"
#include "ops/roi_pool.h"
#include "ops/top_k.h"
#include "read/paddle/ops/table.h"

// The steps of a two-stage detector: proposing regions, and pooling the features in them.
namespace netlift::paddle {
namespace {

constexpr ChannelLayout nchw{false, 4};

// The index of the image that each box lies in. Without counts, all the boxes belong to image 0.
Wire images_of_boxes(OpReader& op, Wire boxes) {
  const Wire counts = op.optional_input("RoisNum");
  if (counts) return reshape(repeated_indices(counts), {size_of(boxes, 0)});
  return expand(boxes.integers({0}), {size_of(boxes, 0)});
}

// The features, the boxes and their images.
std::vector<Wire> region_operands(OpReader& op) {
  Wire x = nchw.to_last(op.input());
  if (!op.optional_input("RoisNum")) {
    x = emit(ops::Require{"boxes without counts must belong to one image"},
             {x, equal(size_of(x, 0), 1)});
  }
  return {x, op.input("ROIs"), images_of_boxes(op, op.input("ROIs"))};
}

float spatial_scale(OpReader& op) { return static_cast<float>(op.number("spatial_scale", 1)); }

Wire roi_align(OpReader& op) {
  const ops::RoiAlign align{op.integer("pooled_height", 1), op.integer("pooled_width", 1),
                            std::max<std::int64_t>(op.integer("sampling_ratio", -1), 0),
                            spatial_scale(op), op.flag("aligned")};
  return nchw.from_last(emit(align, region_operands(op)));
}

Wire roi_pool(OpReader& op) {
  const ops::RoiPool maxima{op.integer("pooled_height", 1), op.integer("pooled_width", 1),
                            spatial_scale(op)};
  return nchw.from_last(emit(maxima, region_operands(op)));
}

// Each bin has channels of its own. Its mean comes from four corners of a summed-area table.
Wire position_sensitive_pool(OpReader& op) {
  const std::vector<Wire> in = region_operands(op);
  const Wire x = in[0];
  const Integers bins{op.integer("pooled_height", 1), op.integer("pooled_width", 1)};
  const Wire split = reshape(cast(x, DType::float64),
                             {sizes_of(x, 0, 3), op.integer("output_channels"), x.integers(bins)});
  const Wire sums = pad(cumulative_sum(cumulative_sum(move_axis(split, 3, 5), 1), 2),
                        {0, 1, 1, 0, 0, 0}, Axes(6, 0));
  const Wire rounded = trunc(in[1] + sign(in[1]) * 0.5);
  std::vector<Wire> numbers;
  std::vector<std::array<Wire, 2>> edges;
  for (int axis = 0; axis < 2; ++axis) {
    const Wire begin = along(pick(rounded, 1, 1 - axis), 0, 3) * spatial_scale(op);
    const Wire end = (along(pick(rounded, 1, 3 - axis), 0, 3) + 1) * spatial_scale(op);
    const Wire step = maximum(end - begin, 0.1) / static_cast<double>(bins[axis]);
    numbers.push_back(along(arange(x.integers({bins[axis]})), axis + 1, 3));
    const auto edge = [&](UnaryFunction rounding, Wire number) {
      const Wire place = unary(rounding, cast(number, x.dtype()) * step + begin);
      return minimum(maximum(int64(place), 0), length_of(x, axis + 1));
    };
    edges.push_back(
        {edge(UnaryFunction::floor, numbers[axis]), edge(UnaryFunction::ceil, numbers[axis] + 1)});
  }
  const auto corner = [&](int row, int column) {
    const std::vector<Wire> place{along(in[2], 0, 3), edges[0][row], edges[1][column], numbers[0],
                                  numbers[1]};
    return gather_nd(sums, stack(broadcast_together(place), 3));
  };
  const Wire area = unsqueeze((edges[0][1] - edges[0][0]) * (edges[1][1] - edges[1][0]), {3});
  const Wire total = corner(1, 1) - corner(0, 1) - corner(1, 0) + corner(0, 0);
  return nchw.from_last(cast(only_where(area > 0, total / cast(area, DType::float64)), x.dtype()));
}

Wire corner_of(Wire boxes, std::int64_t which) {
  return slice(boxes, -1, 2 * which, 2 * which + 2);
}

// Moves the best anchors of each image by their deltas, clips them, and suppresses overlaps.
Wire generate_proposals(OpReader& op) {
  const double border = op.flag("pixel_offset", true) ? 1 : 0;
  const Wire map = merge_axes(nchw.to_last(op.input("Scores")), 1, 4);
  const std::int64_t most = op.integer("pre_nms_topN pre_nms_top_n", 0);
  const std::vector<Wire> best =
      emit_all(ops::TopK{},
               {map, most > 0 ? minimum(size_of(map, 1), map.integers({most})) : size_of(map, 1)});
  const auto chosen = [&](std::string_view name) {
    return take(reshape(op.input(name), {-1, 4}), best[1]);
  };
  const Wire all_deltas = reshape(nchw.to_last(op.input("BboxDeltas")), {sizes_of(map, 0, 2), 4});
  const Wire deltas = emit(ops::Gather{1, 1}, {all_deltas, best[1]}) * chosen("Variances");
  const Wire anchors = chosen("Anchors");
  const Wire size = corner_of(anchors, 1) - corner_of(anchors, 0) + border;
  const Wire center = corner_of(deltas, 0) * size + (corner_of(anchors, 0) + size / 2);
  const Wire half = exp(minimum(corner_of(deltas, 1), std::log(1000.0 / 16))) * size / 2;
  const Wire image = unsqueeze(reverse(slice(op.input("ImShape"), 1, 0, 2), 1), {1});
  const Wire low = maximum(minimum(center - half, image - border), 0);
  const Wire high = maximum(minimum(center + half - border, image - border), 0);
  const Wire is_large =
      reduce(Reduction::min, high - low + border >= std::max(op.number("min_size", 0.1), 1.0), {2});

  // An image without a large enough box gets one of zeros.
  const Wire has_any = reduce(Reduction::max, is_large, {1}, true);
  const Wire is_stand_in = ~has_any & equal(arange(size_of(is_large, 1)), 0);
  const Wire scores = select(is_large, best[0], masked_fill(map.scalar(-HUGE_VAL), is_stand_in, 0));
  const double overlap = op.number("nms_thresh", 0.5);
  const std::int64_t kept = op.integer("post_nms_topN post_nms_top_n", 0);
  const ops::Detections suppress{.score_threshold = -HUGE_VAL,
                                 .iou_threshold = overlap > 0 ? overlap : HUGE_VAL,
                                 .decay = op.number("eta", 1),
                                 .border = border,
                                 .max_kept = overlap > 0 && kept > 0 ? kept : -1};
  const std::vector<Wire> found = emit_all(
      suppress,
      {only_where(unsqueeze(has_any, {2}), concat({low, high}, 2)), unsqueeze(scores, {1})});
  op.set_output("RpnRoiProbs", {slice(found[0], 1, 1, 2)});
  op.set_output("RpnRoisNum", {int32(found[2])});
  return slice(found[0], 1, 2);
}

// Sends each box to the level of the feature pyramid that suits its size.
Wire distribute_proposals(OpReader& op) {
  const Wire boxes = op.input("FpnRois");
  const Wire sides = corner_of(boxes, 1) - corner_of(boxes, 0);
  const Wire area =
      only_where(reduce(Reduction::min, sides >= 0, {1}),
                 reduce(Reduction::product, sides + (op.flag("pixel_offset", true) ? 1 : 0), {1}));
  const Wire exact = log(sqrt(area) / op.number("refer_scale", 224) + 1e-6) / std::log(2) +
                     op.number("refer_level", 4);
  const double lowest = op.number("min_level", 2);
  const Wire levels = minimum(maximum(floor(exact), lowest), op.number("max_level", 5)) - lowest;
  const Wire given = op.optional_input("RoisNum");
  const Wire image_count = given ? size_of(given, 0) : boxes.integers({1});
  const Wire images = images_of_boxes(op, boxes);
  std::vector<Wire> members;
  std::vector<Wire> parts;
  std::vector<Wire> counts;
  for (std::int64_t level = 0; level < op.result_count("MultiFpnRois"); ++level) {
    const Wire belongs = equal(levels, static_cast<double>(level));
    members.push_back(squeeze(nonzero(belongs), {1}));
    parts.push_back(take(boxes, members.back()));
    counts.push_back(bincount(images, image_count, int32(belongs)));
  }
  require(!parts.empty(), "it has no level");
  op.set_output("MultiFpnRois", parts);
  op.set_output("MultiLevelRoIsNum", counts);
  const Wire places = arange(size_of(boxes, 0));
  op.set_output("RestoreIndex",
                {unsqueeze(int32(put_slices(places, 0, concat(members, 0), places)), {1})});
  return {};
}

}  // namespace

OpFamily region_ops() {
  return {
      {"roi_align", roi_align, "X ROIs RoisNum"},
      {"roi_pool", roi_pool, "X ROIs RoisNum"},
      {"psroi_pool", position_sensitive_pool, "X ROIs RoisNum"},
      {"generate_proposals generate_proposals_v2", generate_proposals,
       "Scores BboxDeltas ImShape Anchors Variances", "RpnRois RpnRoiProbs RpnRoisNum"},
      {"distribute_fpn_proposals", distribute_proposals, "FpnRois RoisNum",
       "MultiFpnRois MultiLevelRoIsNum RestoreIndex"},
  };
}

}  // namespace netlift::paddle
