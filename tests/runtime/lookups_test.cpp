// The rewrites that turn a one-hot product, and the functions after it, into one gather.

#include <cmath>

#include "compose/gather.h"
#include "compose/math.h"
#include "trial.h"

namespace netlift::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::int64_t depth = 5;

Wire some_indices(Trial& trial, DType dtype) {
  return trial.input(floats({2, 5}, {0, 4, -1, 5, 2, 2.5F, 1e10F, NAN, 3, -5}).cast(dtype));
}

void expect_is_a_gather(Trial& trial, Wire one_hot) {
  EXPECT_TRUE(
      trial.runs_on_kernels(tanh(matmul(one_hot, trial.weight({depth, 8})) + trial.weight({8}))));
  EXPECT_THAT(trial.steps(), Not(Contains(StartsWith("dense"))));
  EXPECT_EQ(trial.steps().back(), "gather");
}

TEST(OneHotProduct, IsAGatherHoweverItIsSpelled) {
  for (const DType dtype : {DType::int32, DType::int64, DType::float32}) {
    for (int spelling = 0; spelling < 4; ++spelling) {
      SCOPED_TRACE(text(dtype, " ", spelling));
      Trial trial;
      Wire indices = unsqueeze(some_indices(trial, dtype), {-1});
      if (spelling == 1) indices = expand(indices, {3, 2, 5, depth});
      const Wire classes = trial.constant(counting({1, 1, depth}).cast(dtype));
      const Wire mask = spelling == 2 ? equal(classes, indices) : equal(indices, classes);
      const Wire one_hot =
          cast(spelling == 2 ? select(mask, indices.scalar(1), indices.scalar(0)) : mask,
               DType::float32);
      expect_is_a_gather(trial, spelling == 3 ? reshape(one_hot, {-1, depth}) : one_hot);
    }
  }
}

TEST(OneHotProduct, IsAGatherWithAFreeBatch) {
  Trial trial;
  const Wire indices(trial.graph,
                     trial.graph.add_input("x", DType::int32, {Dim::symbol("batch"), 2}));
  trial.inputs.push_back(integers({3, 2}, {0, 1, 9, 4, -2, 3}).cast(DType::int32));
  const Wire one_hot = cast(one_hot_mask(indices, indices.integers({depth})), DType::float32);
  expect_is_a_gather(trial, reshape(one_hot, {-1, depth}));
}

TEST(OneHotProduct, StaysAProductIfTheMatrixIsNotFiniteOrTheValuesAreNotZeroAndOne) {
  for (const bool is_finite : {false, true}) {
    Trial trial;
    const Wire indices = some_indices(trial, DType::int32);
    Tensor matrix = trial.random({depth, 8});
    if (!is_finite) matrix.values<float>()[9] = INFINITY;
    const Wire weights = trial.constant(matrix);
    const Wire one_hot = select(one_hot_mask(indices, indices.integers({depth})), weights.scalar(1),
                                weights.scalar(is_finite ? 0.1 : 0));
    EXPECT_TRUE(trial.runs_on_kernels(matmul(one_hot, weights)));
    EXPECT_THAT(trial.steps(), Contains(StartsWith("dense")));
  }
}

TEST(TableFolding, TakesBranchesButNothingThatVariesByPosition) {
  Trial trial;
  const Wire rows =
      take(trial.weight({depth, 8}), trial.input(integers({2, 3}, {0, 1, -1, 4, 2, 2})), 0);
  const Wire x = 1 - reshape(rows, {6, 8}) * trial.weight({1, 8});
  EXPECT_TRUE(trial.runs_on_kernels(x * sigmoid(x) + trial.weight({6, 8})));
  EXPECT_THAT(trial.steps(), ElementsAre("gather", "add"));
}

TEST(TableFolding, KeepsLookupsByDifferentIndicesApart) {
  Trial trial;
  const Wire table = trial.weight({depth, 8});
  EXPECT_TRUE(trial.runs_on_kernels(take(table, trial.input(integers({2}, {0, 1})), 0) +
                                    take(table, trial.input(integers({2}, {3, 1})), 0)));
}

}  // namespace
}  // namespace netlift::test
