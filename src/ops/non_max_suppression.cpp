#include "ops/non_max_suppression.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using Corners = std::span<const float, 4>;

// Computed in float32, as the frameworks do, because rounding decides the case at the threshold.
float intersection_over_union(Corners a, Corners b) {
  float shared = 1;
  float area_a = 1;
  float area_b = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [low_a, high_a] = std::minmax(a[axis], a[axis + 2]);
    const auto [low_b, high_b] = std::minmax(b[axis], b[axis + 2]);
    shared *= std::max(std::min(high_a, high_b) - std::max(low_a, low_b), 0.0F);
    area_a *= high_a - low_a;
    area_b *= high_b - low_b;
  }
  return area_a <= 0 || area_b <= 0 ? 0 : shared / (area_a + area_b - shared);
}

struct RankedBox {
  float score;
  std::int64_t box;
  // How many of the kept boxes have already been applied to its score.
  std::size_t compared = 0;

  // Of equal scores the earlier box wins.
  bool operator<(const RankedBox& other) const {
    return std::tie(score, other.box) < std::tie(other.score, box);
  }
};

struct Thresholds {
  std::int64_t max_boxes;
  float overlap;
  float score;
  float softness;
};

std::vector<RankedBox> suppress(std::span<const float> corners, std::span<const float> scores,
                                const Thresholds& limits) {
  const auto box = [&](const RankedBox& one) { return corners.subspan(4 * one.box).first<4>(); };
  std::priority_queue<RankedBox> queue;
  for (std::int64_t at = 0; at < std::ssize(scores); ++at) {
    if (scores[at] > limits.score) queue.push({scores[at], at});
  }
  std::vector<RankedBox> kept;
  while (!queue.empty() && std::ssize(kept) < limits.max_boxes) {
    RankedBox best = queue.top();
    queue.pop();
    const float before = best.score;
    for (std::size_t at = kept.size(); at > best.compared && best.score > limits.score; --at) {
      const float iou = intersection_over_union(box(best), box(kept[at - 1]));
      if (limits.softness > 0) {
        best.score *= std::exp(-0.5F / limits.softness * iou * iou);
      } else if (iou > limits.overlap) {
        best.score = limits.score;
      }
    }
    best.compared = kept.size();
    if (best.score == before) {
      kept.push_back(best);
    } else if (best.score > limits.score) {
      queue.push(best);
    }
  }
  return kept;
}

}  // namespace

std::vector<DType> NonMaxSuppression::dtypes(Facts in) const {
  require(common_dtype(in, boxes, most) == DType::float32, "boxes and scores must be float32");
  require(is_integer(in[most].dtype), "the number of boxes to keep is ", in[most].dtype,
          " but must be an integer");
  return {DType::int64, DType::float32};
}

std::vector<Shape> NonMaxSuppression::shapes(Facts in) const {
  for (int index = most; index < std::max<int>(in.size(), softness); ++index) {
    if (index == softness && !in.has(index)) continue;
    const Shape& limit = in[index].shape;
    require(!limit.is_ranked() || may_equal(limit.size(), 1), "a limit is one number, not ", limit);
  }
  const Shape& box_shape = in[boxes].shape;
  const Shape& score_shape = in[scores].shape;
  if (box_shape.is_ranked() && score_shape.is_ranked()) {
    require(
        box_shape.rank() == 4 && score_shape.rank() == 3 &&
            may_equal(box_shape, join(may_equal(box_shape[1], 1) ? score_shape.with(1, box_shape[1])
                                                                 : score_shape,
                                      {4})),
        "boxes of shape ", box_shape, " do not suit scores of shape ", score_shape);
  }
  return {Shape{Dim::unknown(), 3}, Shape::unknown(1)};
}

void NonMaxSuppression::run(Inputs in, Outputs out) const {
  const auto number = [&](Input input) {
    return has_input(in, input) ? static_cast<float>(ElementReader<double>(in[input])[0]) : 0;
  };
  const Thresholds limits{ElementReader<std::int64_t>(in[most])[0], number(overlap_limit),
                          number(score_limit), number(softness)};
  const std::int64_t classes = in[scores].shape()[1];
  const std::int64_t count = in[scores].shape()[2];
  std::vector<std::int64_t> indices;
  std::vector<float> kept_scores;
  for (std::int64_t row = 0; row * count < in[scores].size(); ++row) {
    const std::int64_t box_row = in[boxes].shape()[1] == 1 ? row / classes : row;
    for (const RankedBox& kept :
         suppress(in[boxes].values<float>().subspan(box_row * count * 4),
                  in[scores].values<float>().subspan(row * count, count), limits)) {
      indices.insert(indices.end(), {row / classes, row % classes, kept.box});
      kept_scores.push_back(kept.score);
    }
  }
  out[0] = Tensor::copy_of<std::int64_t>({std::ssize(kept_scores), 3}, indices);
  out[1] = Tensor::copy_of<float>({std::ssize(kept_scores)}, kept_scores);
}

}  // namespace netlift::ops
