#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/detections.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using Numbers = std::vector<double>;

// Bounds the boxes that one cell of a feature map can have.
constexpr std::size_t most_priors = 1024;

Wire constant_of(Wire like, const Numbers& values, const Integers& shape) {
  return like.constant(Tensor::copy_of<double>(shape, values).cast(like.dtype()));
}

// The column and the row of each cell of a feature map, as [height, width, 1, 2].
Wire cell_positions(Wire map) {
  const auto count = [&](int axis) {
    const Wire positions = arange(size_of(map, axis));
    return expand(cast(axis == 2 ? unsqueeze(positions, {1}) : positions, map.dtype()),
                  {sizes_of(map, 2, 4)});
  };
  return unsqueeze(stack({count(3), count(2)}, 2), {2});
}

Wire width_and_height(Wire images, DType dtype) {
  return cast(size_list(images, {size_of(images, 3), size_of(images, 2)}), dtype);
}

Numbers aspect_ratios(OpReader& op) {
  const bool flips = op.flag("flip", true);
  Numbers ratios{1};
  for (const double ratio : op.numbers("aspect_ratios")) {
    require(ratios.size() <= most_priors, "there are too many aspect ratios");
    if (std::ranges::any_of(ratios, [&](double had) { return std::abs(had - ratio) < 1e-6; }))
      continue;
    ratios.push_back(ratio);
    if (flips) ratios.push_back(1 / ratio);
  }
  return ratios;
}

// Half the width and half the height of each of a cell's boxes.
Numbers half_sizes(OpReader& op) {
  const Numbers ratios = aspect_ratios(op);
  const Numbers smallest = op.numbers("min_sizes");
  const Numbers largest = op.numbers("max_sizes");
  const bool is_square_second = op.flag("min_max_aspect_ratios_order");
  require(largest.empty() || largest.size() == smallest.size(),
          "min_sizes and max_sizes differ in length");
  require(smallest.size() * ratios.size() <= most_priors, "a cell has more than ", most_priors,
          " boxes");
  Numbers halves;
  for (std::size_t index = 0; index < smallest.size(); ++index) {
    const std::size_t second = halves.size() + 2;
    for (const double ratio : ratios) {
      halves.push_back(smallest[index] * std::sqrt(ratio) / 2);
      halves.push_back(smallest[index] / std::sqrt(ratio) / 2);
    }
    if (largest.empty()) continue;
    halves.insert(
        is_square_second ? halves.begin() + static_cast<std::ptrdiff_t>(second) : halves.end(), 2,
        std::sqrt(smallest[index] * largest[index]) / 2);
  }
  return halves;
}

// How a feature map's cells lie on the image. Each member holds (x, y) pairs along its last axis.
struct Cells {
  Wire image;
  Wire step;
  Wire centers;
};

Cells cells_of(OpReader& op) {
  const Wire map = op.input("Input");
  const Wire image = width_and_height(op.input("Image"), map.dtype());
  const Numbers steps{op.number("step_w", 0), op.number("step_h", 0)};
  const Wire step = steps[0] == 0 || steps[1] == 0 ? image / width_and_height(map, map.dtype())
                                                   : constant_of(map, steps, {2});
  return {image, step, (cell_positions(map) + op.number("offset", 0.5)) * step};
}

Wire pairs_of(Wire like, const Numbers& values) {
  return constant_of(like, values, {std::ssize(values) / 2, 2});
}

Wire set_priors(OpReader& op, Wire boxes) {
  op.set_output("Variances",
                {expand(constant_of(boxes, op.numbers("variances"), {4}), {shape_of(boxes)})});
  return op.flag("clip", true) ? activate(Activation::relu(1), boxes) : boxes;
}

Wire prior_box(OpReader& op) {
  const auto [image, step, centers] = cells_of(op);
  const Wire half = pairs_of(image, half_sizes(op));
  return set_priors(op, concat({(centers - half) / image, (centers + half) / image}, 3));
}

// Each size is repeated on a grid of its density, in whole pixels, around the cell's centre.
Wire density_prior_box(OpReader& op) {
  const Numbers sizes = op.numbers("fixed_sizes");
  const Numbers ratios = op.numbers("fixed_ratios");
  const Numbers densities = op.numbers("densities");
  require(sizes.size() == densities.size(), "fixed_sizes and densities differ in length");
  Numbers halves;
  Numbers places;
  Numbers divisors;
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const double density = densities[index];
    for (const double ratio : ratios) {
      for (int place = 0; place < density * density; ++place) {
        require(halves.size() < 2 * most_priors, "a cell has more than ", most_priors, " boxes");
        halves.insert(halves.end(),
                      {sizes[index] * std::sqrt(ratio) / 2, sizes[index] / std::sqrt(ratio) / 2});
        places.insert(places.end(),
                      {std::fmod(place, density) + 0.5, std::floor(place / density) + 0.5});
        divisors.insert(divisors.end(), 2, density);
      }
    }
  }
  const auto [image, step, cell_centers] = cells_of(op);
  const Wire span = floor(mean(step, {0}));
  const Wire shift = floor(span / pairs_of(image, divisors));
  const Wire centers = cell_centers + (pairs_of(image, places) * shift - span / 2.0);
  const Wire half = pairs_of(image, halves);
  const Wire boxes =
      concat({relu((centers - half) / image), minimum((centers + half) / image, 1)}, 3);
  return set_priors(op, op.flag("flatten_to_2d") ? merge_axes(boxes, 0, 3) : boxes);
}

Wire box_coder(OpReader& op) {
  const bool encodes = op.choice("code_type", {"encode_center_size", "decode_center_size"}) == 0;
  // Priors vary along the second axis of the codes or, if they decode and `axis` is 1, the first.
  const Axes shared{op.integer("axis", 0) == 0 || encodes ? 0 : 1};
  const Wire target = op.input("TargetBox");
  const Numbers listed = op.numbers("variance");
  Wire variance = op.optional_input("PriorBoxVar");
  if (variance) {
    variance = unsqueeze(variance, shared);
  } else if (!listed.empty()) {
    variance = constant_of(target, listed, {4});
  }
  const double border = op.flag("box_normalized", true) ? 0 : 1;
  const Wire priors = unsqueeze(op.input("PriorBox"), shared);
  const Wire corner = slice(priors, 2, 0, 2);
  const Wire size = slice(priors, 2, 2) - corner + border;
  const Wire middle = corner + size / 2.0;
  if (encodes) {
    const Wire low = unsqueeze(slice(target, 1, 0, 2), {1});
    const Wire high = unsqueeze(slice(target, 1, 2), {1});
    const Wire codes = concat(
        {((low + high) / 2 - middle) / size, log(magnitude((high - low + border) / size))}, 2);
    return variance ? codes / variance : codes;
  }
  const Wire codes = variance ? target * variance : target;
  const Wire center = slice(codes, 2, 0, 2) * size + middle;
  const Wire half = exp(slice(codes, 2, 2)) * size / 2.0;
  return concat({center - half, center + half - border}, 2);
}

Wire yolo_box(OpReader& op) {
  const Numbers anchors = op.numbers("anchors");
  const std::int64_t count = std::ssize(anchors) / 2;
  const std::int64_t classes = op.integer("class_num", 1);
  // PP-YOLO first predicts, for each anchor, how well its box will overlap the object.
  const bool predicts_overlap = op.flag("iou_aware");
  const double overlap_share = op.number("iou_aware_factor", 0.5);
  const Wire map = predicts_overlap ? slice(op.input(), 1, count) : op.input();
  // As [batch, anchor, height, width, x y width height confidence classes...].
  const Wire cells = move_axis(
      reshape(map, {size_of(map, 0), count, map.integers({classes}) + 5.0, sizes_of(map, 2, 4)}), 2,
      4);
  const auto squashed = [&](std::int64_t begin, std::int64_t end) {
    return activate({Activation::Kind::sigmoid}, slice(cells, 4, begin, end));
  };
  const Wire image = unsqueeze(reverse(cast(op.input("ImgSize"), map.dtype()), 1), {1, 2, 3});
  const Wire grid = width_and_height(map, map.dtype());
  const double stretch = op.number("scale_x_y", 1);
  const Wire center =
      (squeeze(cell_positions(map), {2}) + squashed(0, 2) * stretch - (stretch - 1) / 2) * image /
      grid;
  const Wire half = exp(slice(cells, 4, 2, 4)) * constant_of(map, anchors, {count, 1, 1, 2}) *
                    image / (grid * (2 * op.number("downsample_ratio", 32)));
  Wire low = center - half;
  Wire high = center + half;
  if (op.flag("clip_bbox", true)) {
    low = relu(low);
    high = minimum(high, image - 1.0);
  }
  Wire confidence = squashed(4, 5);
  if (predicts_overlap) {
    const Wire overlap = activate({Activation::Kind::sigmoid}, slice(op.input(), 1, 0, count));
    confidence =
        power(confidence, 1 - overlap_share) * power(unsqueeze(overlap, {4}), overlap_share);
  }
  const Wire is_faint = confidence < map.scalar(op.number("conf_thresh", 0.01));
  const auto listed = [&](Wire values) {
    return merge_axes(masked_fill(values, is_faint, 0), 1, 4);
  };
  op.set_output("Scores", {listed(squashed(5, ops::Slice::past_last) * confidence)});
  return listed(concat({low, high}, 4));
}

// Sets the indices and the counts of the boxes that survive suppression, and returns their rows.
Wire kept_boxes(OpReader& op, ops::Detections settings) {
  settings.background = op.integer("background_label", 0);
  settings.score_threshold = op.number("score_threshold", 0);
  settings.max_candidates = op.integer("nms_top_k", -1);
  settings.border = op.flag("normalized", true) ? 0 : 1;
  settings.max_kept = op.integer("keep_top_k", -1);
  const Wire boxes = op.input("BBoxes");
  const Wire scores = op.input("Scores");
  const std::vector<Wire> found = emit_all(settings, {boxes, scores});
  op.set_output("Index", {int32(unsqueeze(found[1], {1}))});
  op.set_output("NmsRoisNum RoisNum", {int32(found[2])});
  return found[0];
}

Wire matrix_nms(OpReader& op) {
  ops::Detections::Matrix matrix{op.number("post_threshold", 0)};
  const double sharpness = op.number("gaussian_sigma", 2);
  if (op.flag("use_gaussian")) matrix.sharpness = sharpness;
  return kept_boxes(op, {.matrix = matrix});
}

// This op takes no scores: its boxes arrive sorted from best to worst.
Wire nms(OpReader& op) {
  const Wire boxes = op.input("Boxes");
  const Wire ranks = -cast(arange(size_of(boxes, 0)), boxes.dtype());
  const ops::Detections settings{.score_threshold = std::numeric_limits<float>::lowest(),
                                 .iou_threshold = op.number("iou_threshold threshold", 1)};
  return emit_all(settings, {unsqueeze(boxes, {0}), unsqueeze(ranks, {0, 1})})[1];
}

Wire multiclass_nms(OpReader& op) {
  const Wire found = kept_boxes(
      op, {.iou_threshold = op.number("nms_threshold", 0.3), .decay = op.number("nms_eta", 1)});
  if (op.type() != "multiclass_nms") return found;
  // The first version answers [[-1]] if it finds nothing.
  const Wire rows = size_of(found, 0);
  const Wire any = minimum(rows, 1);
  const Wire padded = pad_axis(found, 0, 0, 1, found.scalar(-1));
  return slice(slice(padded, 0, 0, rows + 1.0 - any), 1, 0, any * 5.0 + 1.0);
}

}  // namespace

OpFamily detection_ops() {
  return {
      {"prior_box", prior_box, "Input Image", "Boxes Variances"},
      {"density_prior_box", density_prior_box, "", "Boxes"},
      {"box_coder", box_coder, "PriorBox PriorBoxVar TargetBox", "OutputBox"},
      {"yolo_box", yolo_box, "X ImgSize", "Boxes Scores"},
      {"nms", nms, "Boxes", "KeepBoxesIdxs"},
      {"matrix_nms", matrix_nms, "BBoxes Scores", "Out Index RoisNum"},
      {"multiclass_nms multiclass_nms2 multiclass_nms3", multiclass_nms, "BBoxes Scores RoisNum",
       "Out Index NmsRoisNum"},
  };
}

}  // namespace netlift::paddle
