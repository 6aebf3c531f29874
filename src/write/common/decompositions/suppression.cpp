// Non-maximum suppression, and the Detections operator that is built on it.
#include <algorithm>
#include <array>

#include "ops/detections.h"

#include "ops/gather_nd.h"
#include "ops/non_max_suppression.h"
#include "ops/top_k.h"
#include "write/common/decompositions/decompositions.h"

namespace netlift::write {
namespace {

// Each box's lower and upper bound along the two axes of the image.
struct Bounds {
  std::array<Wire, 2> low;
  std::array<Wire, 2> high;

  explicit Bounds(Wire boxes)
      : low{pick(boxes, -1, 0), pick(boxes, -1, 1)}, high{pick(boxes, -1, 2), pick(boxes, -1, 3)} {}

  // Zero if an upper bound lies below its lower one.
  Wire area(double border) const {
    const auto side = [&](int axis) {
      const Wire span = high.at(axis) - low.at(axis);
      return masked_fill(span + border, span < 0, 0);
    };
    return side(0) * side(1);
  }
};

Wire intersection_over_union(const Bounds& a, const Bounds& b, double border) {
  Bounds common = a;
  for (const int axis : {0, 1}) {
    common.low.at(axis) = maximum(a.low.at(axis), b.low.at(axis));
    common.high.at(axis) = minimum(a.high.at(axis), b.high.at(axis));
  }
  const Wire shared = common.area(border);
  return shared / (a.area(border) + b.area(border) - shared);
}

// The settings of Suppress as scalars, and the two that Detections adds.
struct SuppressionRule {
  Wire most;
  Wire overlap_limit;
  Wire score_limit;
  Wire softness;
  double border = 0;
  double decay = 1;
};

// The outputs of Suppress, from a loop. Each iteration takes the best remaining box of every image
// and class, and sets the scores of the boxes that it suppresses to -infinity.
Wires suppress_in_loop(NodeWriter& node, Wire boxes, Wire scores, const SuppressionRule& rule) {
  const Wire gone = scores.scalar(-infinity);
  const Wire zero = scores.scalar(0);
  const auto above_threshold = [&](Wire x) { return select(rule.score_limit < x, x, gone); };
  // One more box, already suppressed, gives an iteration something to take when no other is left.
  scores = pad_axis(above_threshold(scores), 2, 0, 1, gone);
  boxes = expand(pad_axis(boxes, 2, 0, 1), {sizes_of(scores, 0, 3), 4});
  const Bounds all(boxes);
  const Wire numbers = arange(length_of(scores, 2));
  const Wire one_each = expand(zero, {sizes_of(scores, 0, 2), 1});

  Loop loop{to_bool(scores.scalar(1)),
            {numbers.scalar(0), scores, expand(zero, {sizes_of(scores, 0, 3)}), rule.overlap_limit},
            {Shape{}, scores.shape(), scores.shape(), Shape{}},
            {one_each, int64(one_each)}};
  loop.body = [&](const Wires& now) {
    const Wires best = emit_all(ops::TopK{}, {now[1], scores.integers({1})});
    const Bounds taken(take_nonnegative(boxes, best[1], 2, 2));
    Wire overlap = intersection_over_union(taken, all, rule.border);
    overlap = select(zero < overlap, overlap, zero);
    const Wire worst = maximum(now[2], overlap);
    const Wire limit = select(zero + 0.5 < now[3], now[3] * rule.decay, now[3]);
    Wire left = select(limit < worst, gone, now[1]);
    if (rule.softness) {
      const Wire share = exp(-0.5 / rule.softness * overlap * overlap);
      left = select(zero < rule.softness, above_threshold(now[1] * share), left);
    }
    left = select(equal(numbers, best[1]), gone, left);
    const Wire remaining = sum(int64(gone < left), {0, 1, 2});
    return Loop::Iteration{(now[0] + 1 < rule.most) & (remaining.scalar(0) < remaining),
                           {now[0] + 1, left, worst, limit},
                           {select(now[0] < rule.most, best[0], gone), best[1]}};
  };
  const Wires results = node.target().loop(node, loop);
  const auto by_iteration = [](Wire collected) { return move_axis(squeeze(collected, {3}), 0, 2); };
  const Wire places = nonzero(gone < by_iteration(results[4]));
  const auto kept = [&](Wire x) { return gather_nd(by_iteration(x), places); };
  return {concat({slice(places, 1, 0, 2), unsqueeze(kept(results[5]), {1})}, 1), kept(results[4])};
}

Wires decompose_suppress(NodeWriter& node, const ops::NonMaxSuppression& /*op*/) {
  using enum ops::NonMaxSuppression::Input;
  const auto limit = [&](int input) { return cast(as_scalar(node[input]), DType::float32); };
  const bool is_soft = node[softness] && node[softness].fact().scalar() != 0;
  const Wire corner = slice(node[boxes], 3, 0, 2);
  const Wire opposite = slice(node[boxes], 3, 2);
  return suppress_in_loop(node, concat({minimum(corner, opposite), maximum(corner, opposite)}, 3),
                          node[scores],
                          {int64(as_scalar(node[most])), limit(overlap_limit), limit(score_limit),
                           is_soft ? limit(softness) : Wire()});
}

// The `most` largest values along the last axis and their indices; all of them if `most` is
// negative.
Wires best_of(Wire x, std::int64_t most) {
  const Wire size = size_of(x, -1);
  return emit_all(ops::TopK{}, {x, most < 0 ? size : minimum(size, x.integers({most}))});
}

// Candidates are sorted by score first, so that NonZero lists the kept ones in the order that the
// output's rows must have.
Wires decompose_detections(NodeWriter& node, const ops::Detections& op) {
  require(!op.matrix, "it has no Matrix NMS");
  const Wire nothing = node[1].scalar(-infinity);
  const Wire labels = unsqueeze(arange(length_of(node[1], 1)), {1});
  const Wire is_background = equal(labels, static_cast<double>(op.background));
  const Wires candidates = best_of(select(is_background, nothing, node[1]), op.max_candidates);
  const Wire scores = candidates[0];
  const Wire boxes = take_nonnegative(node[0], candidates[1], 1, 1);
  const Wire count = length_of(scores, 2);
  const SuppressionRule rule{
      op.max_kept < 0 ? count : count.scalar(static_cast<double>(op.max_kept)),
      scores.scalar(op.iou_threshold),
      scores.scalar(op.score_threshold),
      {},
      op.border,
      std::min(op.decay, 1.0)};
  const bool is_plain = op.border == 0 && (op.decay >= 1 || op.iou_threshold <= 0.5) &&
                        scores.dtype() == DType::float32;
  const Wires taken =
      is_plain ? emit_all(ops::NonMaxSuppression{},
                          {boxes, scores, rule.most, rule.overlap_limit, rule.score_limit})
               : suppress_in_loop(node, boxes, scores, rule);

  const Wire all_sizes = sizes_of(scores, 0, 3);
  Wire left = emit(ops::ScatterND{}, {expand(nothing, {all_sizes}), taken[0], taken[1]});
  if (op.max_kept >= 0) {
    const Wire by_image = merge_axes(left, 1, 3);
    const Wires best = best_of(by_image, op.max_kept);
    const Wire starts = unsqueeze(arange(length_of(left, 0)) * length_of(by_image, 1), {1});
    const Wire cleared = reshape(expand(nothing, {all_sizes}), {-1});
    left = reshape(emit(ops::ScatterND{}, {cleared, unsqueeze(best[1] + starts, {2}), best[0]}),
                   {all_sizes});
  }
  const Wire is_kept = nothing < left;
  const Wire places = nonzero(is_kept);
  const auto kept = [&](Wire x) { return gather_nd(x, places); };
  return {concat({cast(slice(places, 1, 1, 2), scores.dtype()), unsqueeze(kept(scores), {1}),
                  kept(boxes)},
                 1),
          kept(candidates[1]) + pick(places, 1, 0) * length_of(node[0], 1),
          sum(int64(is_kept), {1, 2})};
}

}  // namespace

void add_suppression_decompositions(TranslationTable& table) {
  table.add_each(decompose_suppress, decompose_detections);
}

}  // namespace netlift::write
