#include "ops/detections.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using Box = std::array<double, 4>;

struct Candidate {
  std::int64_t label;
  std::int64_t index;
  double score;
  Box box;
};

double area_of(const Box& box, double border) {
  if (box[2] < box[0] || box[3] < box[1]) return 0;
  return (box[2] - box[0] + border) * (box[3] - box[1] + border);
}

double overlap_of(const Box& a, const Box& b, double border) {
  if (b[0] > a[2] || b[2] < a[0] || b[1] > a[3] || b[3] < a[1]) return 0;
  const double shared = (std::min(a[2], b[2]) - std::max(a[0], b[0]) + border) *
                        (std::min(a[3], b[3]) - std::max(a[1], b[1]) + border);
  return shared / (area_of(a, border) + area_of(b, border) - shared);
}

void keep_best(std::vector<Candidate>& candidates, std::int64_t count) {
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::score);
  if (count >= 0 && count < std::ssize(candidates)) candidates.resize(count);
}

void append_after_nms(const Detections& op, std::vector<Candidate> candidates,
                      std::vector<Candidate>& taken) {
  keep_best(candidates, op.max_candidates);
  const std::ptrdiff_t first = std::ssize(taken);
  double limit = op.iou_threshold;
  for (const Candidate& candidate : candidates) {
    const auto is_apart = [&](const Candidate& other) {
      return overlap_of(candidate.box, other.box, op.border) <= limit;
    };
    if (!std::all_of(taken.begin() + first, taken.end(), is_apart)) continue;
    taken.push_back(candidate);
    if (op.decay < 1 && limit > 0.5) limit *= op.decay;
  }
}

// Each better box lowers a box's score according to their overlap. The effect is discounted by the
// better box's own largest overlap, since that box may be a duplicate too.
void append_after_matrix_nms(const Detections& op, std::vector<Candidate> candidates,
                             std::vector<Candidate>& taken) {
  keep_best(candidates, op.max_candidates);
  const auto [score_threshold, sharpness] = op.matrix.value_or(Detections::Matrix{});
  std::vector<double> largest_overlap(candidates.size());
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    Candidate candidate = candidates[index];
    double factor = 1;
    for (std::size_t better = 0; better < index; ++better) {
      const double overlap = overlap_of(candidate.box, candidates[better].box, op.border);
      const double own = largest_overlap[better];
      largest_overlap[index] = std::max(largest_overlap[index], overlap);
      factor = std::min(factor, sharpness ? std::exp((own * own - overlap * overlap) * *sharpness)
                                          : (1 - overlap) / (1 - own));
    }
    candidate.score *= factor;
    if (candidate.score > score_threshold) taken.push_back(candidate);
  }
}

std::vector<Candidate> detect(const Detections& op, Inputs in, std::int64_t image) {
  const ElementReader<double> boxes(in[0]);
  const ElementReader<double> scores(in[1]);
  const std::int64_t classes = in[1].shape()[1];
  const std::int64_t count = in[1].shape()[2];
  std::vector<Candidate> taken;
  for (std::int64_t label = 0; label < classes; ++label) {
    std::vector<Candidate> candidates;
    for (std::int64_t at = 0; at < count && label != op.background; ++at) {
      const double score = scores[(image * classes + label) * count + at];
      const std::int64_t index = image * count + at;
      if (!(score > op.score_threshold)) continue;
      candidates.push_back(
          {label,
           index,
           score,
           {boxes[4 * index], boxes[4 * index + 1], boxes[4 * index + 2], boxes[4 * index + 3]}});
    }
    (op.matrix ? append_after_matrix_nms : append_after_nms)(op, std::move(candidates), taken);
  }
  keep_best(taken, op.max_kept);
  if (!op.matrix) std::ranges::stable_sort(taken, {}, &Candidate::label);
  return taken;
}

}  // namespace

std::vector<DType> Detections::dtypes(Facts in) const {
  return {float_dtype(in, 2), DType::int64, DType::int64};
}

std::vector<Shape> Detections::shapes(Facts in) const {
  const Shape& scores = in[1].shape;
  require(scores.rank() == 3 && may_equal(in[0].shape, {scores[0], scores[2], 4}),
          "expected boxes [batch, count, 4] and scores [batch, classes, count] but found ",
          in[0].shape, " and ", scores);
  return {{Dim::unknown(), 6}, Shape{Dim::unknown()}, Shape{scores[0]}};
}

void Detections::run(Inputs in, Outputs out) const {
  std::vector<double> rows;
  std::vector<std::int64_t> indices;
  for (std::int64_t image = 0; image < out[2].size(); ++image) {
    const std::vector<Candidate> found = detect(*this, in, image);
    out[2].values<std::int64_t>()[image] = std::ssize(found);
    for (const auto& [label, index, score, box] : found) {
      rows.insert(rows.end(), {static_cast<double>(label), score, box[0], box[1], box[2], box[3]});
      indices.push_back(index);
    }
  }
  out[0] = Tensor::copy_of<double>({std::ssize(indices), 6}, rows).cast(in[0].dtype());
  out[1] = Tensor::copy_of<std::int64_t>({std::ssize(indices)}, indices);
}

}  // namespace netlift::ops
