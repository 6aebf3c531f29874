#include <cmath>

#include "compose/composed.h"
#include "compose/diagonal.h"
#include "compose/gather.h"
#include "compose/normalization.h"
#include "compose/reductions.h"
#include "compose/shuffle.h"
#include "compose/split.h"

namespace netlift::test {
namespace {

TEST(Roll, WrapsAShiftOfEitherSignAndAnySize) {
  for (const std::int64_t shift : {1, -2, 7}) {
    const auto rolled = [&](Wire x) { return roll(x, {0}, x.integers({shift})); };
    EXPECT_TRUE(agrees(composed(counting({3}), rolled), floats({3}, {2, 0, 1}))) << shift;
  }
}

TEST(DepthToSpace, FollowsTheBlockOrderAndIsUndoneBySpaceToDepth) {
  const Tensor x = counting({1, 1, 1, 8});
  for (const auto& [order, expected] :
       {std::pair{BlockOrder::channel_last, counting({1, 2, 2, 2})},
        {BlockOrder::channel_first, floats({1, 2, 2, 2}, {0, 4, 1, 5, 2, 6, 3, 7})}}) {
    const auto spread = [order = order](Wire y) { return depth_to_space(y, 2, order); };
    const auto gathered = [order = order](Wire y) { return space_to_depth(y, 2, order); };
    EXPECT_TRUE(agrees(composed(x, spread), expected));
    EXPECT_TRUE(agrees(composed(expected, gathered), x));
  }
}

TEST(Diagonal, IsEmptyBeyondTheCornerOfTheMatrix) {
  const auto diagonal = [](std::int64_t offset) {
    return composed(counting({2, 3}), [=](Wire x) { return diagonal_of(x, offset); });
  };
  EXPECT_TRUE(agrees(diagonal(1), floats({2}, {1, 5})));
  EXPECT_TRUE(agrees(diagonal(-1), floats({1}, {3})));
  EXPECT_EQ(diagonal(5).size(), 0);
}

TEST(NeighbourMean, ReachesFurtherForwardWithAnEvenSize) {
  EXPECT_TRUE(agrees(composed(floats({3}, {2, 4, 8}), [](Wire x) { return neighbour_mean(x, 2); }),
                     floats({3}, {3, 6, 4})));
}

TEST(LogSumExp, SurvivesLargeAndInfiniteInputs) {
  const Tensor y = composed(floats({2, 2}, {1000, -INFINITY, -INFINITY, -INFINITY}),
                            [](Wire x) { return log_sum_exp(x, {1}, false); });
  EXPECT_THAT(y.values<float>(), ::testing::ElementsAre(1000, -INFINITY));
}

TEST(Split, ChecksOnEachRunThatAFreeSizeDivides) {
  Graph graph;
  const Wire x(graph, graph.add_input("x", DType::float32, Shape::unknown(1)));
  graph.add_output("y", split_evenly(x, 0, 2)[1].value());
  EXPECT_TRUE(agrees(evaluate(graph, std::vector{counting({4})})[0], floats({2}, {2, 3})));
  EXPECT_THROW(evaluate(graph, std::vector{counting({5})}), Error);
}

}  // namespace
}  // namespace netlift::test
