// Each graph is written out in plain operators. The reference runs those, and the fast path the one
// Attention that it finds among them.

#include <cmath>

#include "compose/diagonal.h"
#include "compose/math.h"
#include "eval/evaluate.h"
#include "ops/gather.h"
#include "ops/softmax.h"
#include "passes/simplify.h"
#include "tensor/elements.h"
#include "trial.h"

namespace netlift::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float lowest = std::numeric_limits<float>::lowest();

Wire softmax_of(Wire x) { return emit(ops::Softmax{}, {x}); }
Wire heads_first(Wire x) { return transpose(x, {0, 2, 1, 3}); }

struct Sizing {
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t depth = 16;
  std::int64_t heads = 2;
};

// Attention over inputs of [batch, time, heads, depth], in which `weigh` turns scores into weights.
Trial attention(const Sizing& sizes, const std::function<Wire(Trial&, Wire)>& weigh) {
  Trial trial;
  const Wire query = heads_first(trial.input({2, sizes.queries, sizes.heads, sizes.depth}));
  const Wire key = transpose(trial.input({2, sizes.keys, sizes.heads, sizes.depth}), {0, 2, 3, 1});
  const Wire value = heads_first(trial.input({2, sizes.keys, sizes.heads, sizes.depth + 1}));
  trial.output(heads_first(matmul(weigh(trial, matmul(query, key) / 2), value)));
  return trial;
}

void expect_fused(const Trial& trial) {
  EXPECT_THAT(trial.steps(), Contains("attention"));
  EXPECT_THAT(trial.steps(), Not(Contains("transpose")));
  EXPECT_TRUE(trial.agrees_with_reference(4e-6));
  // The operator's own reference code, too.
  EXPECT_TRUE(agrees(evaluate(prepare_to_run(trial.graph), trial.inputs)[0],
                     evaluate(trial.graph, trial.inputs)[0], 2e-6));
}

// [queries, keys], which is true where `is_shown(query, key)`.
Tensor mask_of(const Sizing& sizes,
               const std::function<bool(std::int64_t, std::int64_t)>& is_shown) {
  Tensor mask(DType::boolean, {sizes.queries, sizes.keys});
  for (std::int64_t at = 0; at < mask.size(); ++at)
    mask.values<bool>()[at] = is_shown(at / sizes.keys, at % sizes.keys);
  return mask;
}

Tensor bias_of(const Tensor& mask, float hidden) {
  Tensor bias(DType::float32, mask.shape());
  std::ranges::transform(mask.values<bool>(), bias.values<float>().begin(),
                         [&](bool is_shown) { return is_shown ? 0 : hidden; });
  return bias;
}

std::vector<Tensor> masks_for(const Sizing& sizes) {
  return {mask_of(sizes,
                  [&](auto query, auto key) { return key <= query + sizes.keys - sizes.queries; }),
          mask_of(sizes, [](auto query, auto key) { return std::abs(key - query) < 20; }),
          mask_of(sizes, [](auto, auto key) { return key > 50 && key < 70; }),
          mask_of(sizes, [](auto query, auto key) { return (query + key) % 3 == 0; }),
          // Some queries see nothing at all.
          mask_of(sizes, [](auto query, auto key) { return query % 2 == 0 && key < 60; })};
}

const std::vector<Sizing> masked_sizes{{2, 100}, {70, 100}};

TEST(Attention, TakesEverySizeOfBlockAndTile) {
  for (const Sizing& sizes : std::vector<Sizing>{{1, 1, 1},
                                                 {1, 37, 64},
                                                 {3, 5, 15},
                                                 {8, 33, 70},
                                                 {9, 47, 8},
                                                 {16, 48, 7},
                                                 {17, 49, 32},
                                                 {33, 97, 3},
                                                 {64, 8},
                                                 {65, 2},
                                                 {130, 100, 20, 3}}) {
    SCOPED_TRACE(text(sizes.queries, " queries, ", sizes.keys, " keys"));
    const Trial trial = attention(sizes, [](Trial&, Wire scores) { return softmax_of(scores); });
    EXPECT_THAT(trial.steps(), ElementsAre("attention"));
    expect_fused(trial);
  }
}

TEST(Attention, AddsABiasThatHidesKeys) {
  for (const Sizing& sizes : masked_sizes) {
    for (const Tensor& mask : masks_for(sizes)) {
      for (const float hidden : {-3.0F, lowest, -infinity}) {
        expect_fused(attention(sizes, [&](Trial& trial, Wire scores) {
          return softmax_of(scores + trial.input(bias_of(mask, hidden)));
        }));
      }
    }
  }
}

TEST(Attention, FillsMaskedScoresAndZeroesTheirWeights) {
  for (const Sizing& sizes : masked_sizes) {
    for (const Tensor& values : masks_for(sizes)) {
      for (const auto& [fill, zeroes] : {std::pair{-1e9, false}, {-1e9, true}, {-1.0, true}}) {
        expect_fused(attention(sizes, [&, fill = fill, zeroes = zeroes](Trial& trial, Wire scores) {
          const Wire mask = trial.input(values);
          const Wire weights = softmax_of(select(mask, scores, scores.scalar(fill)));
          return zeroes ? only_where(mask, weights) : weights;
        }));
      }
    }
  }
}

TEST(Attention, TakesAMaskBetweenTwoBiasesAndBroadcastsThem) {
  const Sizing sizes{40, 60};
  for (const Sizes& shape : {Sizes{2, 1, 1, 60}, Sizes{2, 40, 60}, Sizes{40, 1}, Sizes{}}) {
    expect_fused(attention(sizes, [&](Trial& trial, Wire scores) {
      const Wire biased = (scores + trial.input(shape)) * 0.5;
      return softmax_of(select(trial.input(masks_for(sizes)[1]), scores.scalar(-infinity), biased) -
                        trial.input(shape));
    }));
  }
}

TEST(Attention, GivesZerosForAQueryThatSeesNothingWhereTheModelDoes) {
  for (const Sizing& sizes : masked_sizes) {
    const Tensor bias = bias_of(masks_for(sizes).back(), -infinity);
    expect_fused(attention(sizes, [&](Trial& trial, Wire scores) {
      const Wire weights = softmax_of(scores + trial.input(bias));
      return select(is_nan(weights), weights.scalar(0), weights);
    }));
    expect_fused(attention(sizes, [&](Trial& trial, Wire scores) {
      const Wire biased = scores + trial.input(bias);
      const Wire sees_any =
          compare(Relation::not_equal, reduce(ops::Reduce::Kind::max, biased, {-1}, true),
                  scores.scalar(-infinity));
      return softmax_of(only_where(sees_any, biased)) * cast(sees_any, DType::float32);
    }));
  }
}

TEST(Attention, DoesNotSkipAHiddenKeyThatIsHugeOrNaN) {
  const Sizing sizes{20, 100};
  for (const auto& [input, value] : {std::pair{1, 3e6F}, {1, std::nanf("")}, {2, infinity}}) {
    Trial trial = attention(sizes, [&](Trial& own, Wire scores) {
      return softmax_of(
          scores +
          own.input(bias_of(mask_of(sizes, [](auto, auto key) { return key < 40; }), -1e4F)));
    });
    trial.inputs[input].values<float>().back() = value;
    EXPECT_TRUE(trial.agrees_with_reference(1e-4));
  }
}

TEST(Attention, ReadsGroupedHeadsWithoutRepeatingThem) {
  const auto by_expanding = [](Wire x) {
    return merge_axes(expand(unsqueeze(x, {2}), {1, 1, 3, 1, 1}), 1, 3);
  };
  const auto by_gathering = [](Wire x) {
    return emit(ops::Gather{1}, {x, x.integers({0, 0, 0, 1, 1, 1})});
  };
  for (const std::int64_t queries : {1, 30}) {
    Trial trial;
    const Wire query = trial.input({2, 6, queries, 8});
    const Wire key = by_expanding(trial.input({2, 2, 50, 8})) * 0.5;
    const Wire scores = matmul(query, transpose(key, {0, 1, 3, 2})) + trial.input({6, queries, 50});
    trial.output(matmul(softmax_of(scores), by_gathering(trial.input({2, 2, 50, 8}))));
    EXPECT_THAT(trial.steps(), ElementsAre("attention"));
    expect_fused(trial);
  }
}

TEST(Attention, BroadcastsOneHeadAndOneBatchOfQueries) {
  Trial trial;
  const Wire scores =
      matmul(trial.input({1, 4, 5, 8}), transpose(trial.input({3, 1, 20, 8}), {0, 1, 3, 2}));
  trial.output(matmul(softmax_of(scores), trial.input({3, 1, 20, 6})));
  expect_fused(trial);
}

TEST(Attention, IsFoundWhereBatchAndHeadsAreMergedOrTheScoresTransposed) {
  Trial trial;
  const Wire scores = transpose(
      matmul(trial.input({6, 20, 8}), transpose(trial.input({6, 12, 8}), {0, 2, 1})), {0, 2, 1});
  const Wire masked = reshape(scores, {2, 3, 12, 20}) + trial.input({2, 1, 12, 20});
  trial.output(matmul(softmax_of(reshape(masked, {6, 12, 20})), trial.input({6, 20, 8})));
  EXPECT_THAT(trial.steps(), ElementsAre("attention"));
  expect_fused(trial);
}

TEST(Attention, ReadsOperandsThatWereTransposedWithBatchAndHeadsMerged) {
  Trial trial;
  const auto time_major = [&] {
    return reshape(transpose(trial.input({20, 6, 8}), {1, 0, 2}), {2, 3, 20, 8});
  };
  const Wire query = time_major();
  const Wire key = reshape(transpose(reshape(time_major(), {6, 20, 8}), {0, 2, 1}), {2, 3, 8, 20});
  trial.output(matmul(softmax_of(matmul(query, key)), time_major()));
  EXPECT_THAT(trial.steps(), ElementsAre("attention"));
  expect_fused(trial);
}

TEST(Attention, IsLeftApartWhereItsWeightsAreAnOutput) {
  for (const std::int64_t queries : {1, 4, 30}) {
    Trial trial;
    const Wire weights = softmax_of(
        matmul(trial.input({3, queries, 24}), transpose(trial.input({3, 70, 24}), {0, 2, 1})));
    trial.output(matmul(weights, trial.input({3, 70, 80})) + trial.weight({80}));
    trial.output(weights);
    EXPECT_THAT(trial.steps(), ElementsAre("matmul", "softmax", "matmul + bias"));
    EXPECT_TRUE(trial.agrees_with_reference());
  }
}

TEST(Attention, KeepsTheShapeOfAFillThatWidensTheBatch) {
  for (const bool fills_weights : {false, true}) {
    Trial trial;
    const Wire mask = trial.input(mask_of({4, 6}, std::greater_equal<>()));
    const Wire fill = trial.constant(Tensor(DType::float32, {3, 1, 1}));
    const Wire scores = matmul(trial.input({1, 4, 8}), trial.input({1, 8, 6}));
    const Wire weights = fills_weights ? select(mask, softmax_of(scores), fill)
                                       : softmax_of(select(mask, scores, fill));
    trial.output(matmul(weights, trial.input({1, 6, 5})));
    EXPECT_TRUE(trial.agrees_with_reference());
  }
}

TEST(Attention, NeedsNoMemoryForAllTheScores) {
  const Trial trial =
      attention({2000, 2000, 4, 1}, [](Trial&, Wire scores) { return softmax_of(scores); });
  runtime::Engine engine = trial.engine();
  engine.run(trial.inputs);
  EXPECT_LT(engine.backend().working_bytes(), 100'000);
}

}  // namespace
}  // namespace netlift::test
