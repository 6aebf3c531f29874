#include <random>

#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/softmax.h"
#include "trial.h"

namespace netlift::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;
using ::testing::StartsWith;

// With a cache this small, small tensors are taken in many bands.
kernels::Target cramped(int threads, std::int64_t l2_bytes = 4096) {
  kernels::Target target = kernels::host_target(threads);
  target.l2_bytes = l2_bytes;
  return target;
}

Wire relu_layer(Trial& trial, Wire x, std::int64_t columns) {
  const Wire weights = trial.weight({x.shape()[-1].number(), columns}, 0.3);
  return activate(Activation::relu(), matmul(x, weights) + trial.weight({columns}));
}

Wire pointwise(Trial& trial, Wire x, std::int64_t filters) {
  return emit(ops::Conv{}, {x, trial.weight({1, 1, x.shape()[-1].number(), filters}, 0.3)});
}

Wire per_channel(Trial& trial, Wire x, std::int64_t size, const ops::Window& window) {
  const std::int64_t channels = x.shape()[-1].number();
  return emit(ops::Conv{.window = window, .groups = channels},
              {x, trial.weight({size, size, 1, channels}, 0.3)});
}

void expect_agrees_in_bands(const Trial& trial) {
  for (const int threads : {1, 3}) {
    EXPECT_THAT(trial.steps(cramped(threads)), Contains(StartsWith("in bands")));
    EXPECT_TRUE(trial.agrees_when_planned_for(cramped(threads), 2e-6)) << threads << " threads";
  }
}

Trial& dense_chain_with_skip(Trial& trial, std::int64_t rows) {
  const Wire x = trial.input({rows, 7});
  const Wire first = relu_layer(trial, x, 40);
  const Wire joined = emit(ops::Concat{1}, {relu_layer(trial, first, 33), x});
  trial.output(relu_layer(trial, emit(ops::Normalize{.axes = {1}}, {joined + first}), 3));
  return trial;
}

TEST(Bands, TakeADenseChainWithASkipAsOneStep) {
  Trial trial;
  expect_agrees_in_bands(dense_chain_with_skip(trial, 1001));
  EXPECT_EQ(trial.steps(cramped(1)).size(), 1);
}

TEST(Bands, KeepADenseChainsMemoryFromGrowingWithTheBatch) {
  const auto arena_bytes = [](std::int64_t rows) {
    Trial trial;
    runtime::Engine engine = dense_chain_with_skip(trial, rows).engine(cramped(1, 1 << 19));
    engine.run(trial.inputs);
    return engine.backend().working_bytes();
  };
  EXPECT_LE(arena_bytes(10'000), 1 << 19);
  EXPECT_LE(arena_bytes(100'000), 1 << 19);
}

TEST(Bands, AllocateNothingOnEachInstructionSet) {
  Trial trial;
  dense_chain_with_skip(trial, kernels::host_target(1).l2_bytes / 100);
  EXPECT_THAT(trial.steps(), ElementsAre(StartsWith("in bands")));
  EXPECT_TRUE(trial.agrees_with_reference());
}

TEST(Bands, TakeProductsOfComputedMatricesByRows) {
  Trial trial;
  const Wire scores = matmul(trial.input({2, 3, 55, 8}), trial.input({2, 3, 8, 41}));
  const Wire shares = emit(ops::Softmax{.log = true}, {scores / 3 + trial.input({2, 1, 1, 41})});
  trial.output(matmul(shares, trial.input({2, 3, 41, 8})));
  expect_agrees_in_bands(trial);
}

TEST(Bands, LeaveATensorWholeIfAnotherStepNeedsIt) {
  Trial trial;
  const Wire hidden = relu_layer(trial, trial.input({500, 7}), 40);
  trial.output(relu_layer(trial, hidden, 5));
  trial.output(hidden);
  EXPECT_THAT(trial.steps(cramped(1)), Not(Contains(StartsWith("in bands"))));
}

TEST(Bands, AgreeOnRandomChainsOfWindows) {
  int banded = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&](std::int64_t low, std::int64_t high) {
      return std::uniform_int_distribution<std::int64_t>(low, high)(random);
    };
    Trial trial;
    Wire x = trial.input({pick(1, 3), pick(20, 33), pick(14, 25), pick(1, 5)});
    for (int block = 0; block < 2; ++block) {
      const std::int64_t size = pick(1, 4);
      const std::int64_t stride = pick(1, 3) == 1 ? pick(2, 3) : 1;
      const ops::Window window{.strides = {stride, 1},
                               .dilations = {pick(1, 2), 1},
                               .before = {pick(0, 7), pick(0, 2)},
                               .after = {pick(3, 7), pick(0, 2)}};
      const ops::Window same{.strides = {stride, 1}, .padding = ops::Padding::same};
      const Wire wide = pointwise(trial, x, pick(8, 20));
      Wire y =
          pick(0, 3) == 0
              ? emit(ops::Pool{.kind = ops::Pool::Kind::max, .size = {size, 2}, .window = same},
                     {wide})
              : per_channel(trial, wide, size, pick(0, 1) == 0 ? same : window);
      if (y.shape() == wide.shape() && pick(0, 1) == 0) y = y * wide;
      y = pointwise(trial, y, x.shape()[-1].number());
      x = y.shape() == x.shape() ? y + x : y;
    }
    trial.output(x);
    const kernels::Target target = cramped(static_cast<int>(pick(1, 3)), 1024 << pick(0, 5));
    banded += ::testing::Value(trial.steps(target), Contains(StartsWith("in bands"))) ? 1 : 0;
    ASSERT_TRUE(trial.agrees_when_planned_for(target, 2e-6)) << "seed " << seed;
  }
  EXPECT_GT(banded, 40);
}

TEST(Concat, JoinsAlongEachAxis) {
  for (const std::int64_t axis : {0, 1, -1}) {
    Trial trial;
    const Wire x = trial.input({3, 5, 17});
    const Wire other = trial.weight(x.shape().with(axis, 2).sizes());
    EXPECT_TRUE(trial.runs_on_kernels(emit(ops::Concat{axis}, {x, other, x}), 0));
  }
}

}  // namespace
}  // namespace netlift::test
