#include "ops/detections.h"
#include "ops/run.h"
#include "ops/viterbi.h"

namespace netlift::test {
namespace {

// The second box covers 2/3 of its union with the first, and the third lies apart.
const Tensor boxes = floats({1, 3, 4}, {0, 0, 2, 3, 0, 0, 2, 2, 5, 5, 6, 6});

Tensor kept(const ops::Detections& op, const Tensor& scores) {
  return run_op(op, std::array{boxes, scores})[1];
}

TEST(Detections, DropsABoxThatOverlapsABetterOneOfItsClass) {
  const Tensor scores = floats({1, 2, 3}, {0.5, 0.75, 0.25, 1, 0, 0});
  EXPECT_TRUE(agrees(run(ops::Detections{}, {boxes, scores}),
                     floats({3, 6}, {0, 0.75, 0, 0, 2, 2, 0, 0.25, 5, 5, 6, 6, 1, 1, 0, 0, 2, 3})));
  EXPECT_TRUE(agrees(kept({.iou_threshold = 0.7}, scores), integers({4}, {1, 0, 2, 0})));
  EXPECT_TRUE(agrees(kept({.iou_threshold = 0.7, .decay = 0.9}, scores), integers({3}, {1, 2, 0})));
  EXPECT_TRUE(agrees(kept({.iou_threshold = 0.7, .border = 1}, scores), integers({3}, {1, 2, 0})));
}

TEST(Detections, KeepsToItsLimits) {
  const Tensor scores = floats({1, 2, 3}, {0.5, 0.75, 0.25, 1, 0, 0});
  EXPECT_TRUE(agrees(kept({.background = 0}, scores), integers({1}, {0})));
  EXPECT_TRUE(agrees(kept({.max_candidates = 2}, scores), integers({2}, {1, 0})));
  EXPECT_TRUE(agrees(kept({.max_kept = 1}, scores), integers({1}, {0})));
  EXPECT_EQ(run(ops::Detections{.score_threshold = 1}, {boxes, scores}).shape(), Sizes({0, 6}));
  EXPECT_REFUSED(kept({}, counting({1, 3, 2})), "scores [batch, classes, count]");
}

TEST(Viterbi, PrefersTheBestPathToTheBestTagOfEachStep) {
  const Tensor scores = floats({2, 3, 2}, {1, 0, 0, 2, 2, 0, 0, 4, 9, 9, 9, 9});
  const Tensor stickiness = floats({2, 2}, {0, -5, -5, 0});
  const auto best = run_op(ops::Viterbi{}, std::array{scores, stickiness, integers({2}, {3, 1})});
  EXPECT_TRUE(agrees(best[0], floats({2}, {3, 4})));
  EXPECT_TRUE(agrees(best[1], integers({2, 3}, {0, 0, 0, 1, 0, 0})));
  EXPECT_REFUSED(run(ops::Viterbi{}, {scores, stickiness, integers({2}, {4, 1})}),
                 "between 0 and 3");
}

}  // namespace
}  // namespace netlift::test
