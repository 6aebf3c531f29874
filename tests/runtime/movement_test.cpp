// The steps that only move elements. They must be exact for every size of element.

#include "compose/gather.h"
#include "compose/math.h"
#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/require.h"
#include "tensor/random.h"
#include "trial.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using PadMode = ops::Pad::Mode;

constexpr std::array one_of_each_size{DType::uint8, DType::int16, DType::float32, DType::int64};

Wire numbers_of(Trial& trial, DType dtype, const Sizes& shape) {
  return trial.input(trial.random(shape, 100).cast(dtype));
}

Wire indices_below(Trial& trial, std::int64_t size, const Sizes& shape,
                   DType dtype = DType::int64) {
  const auto limit = static_cast<double>(size);
  return trial.input(random_tensor(DType::float32, shape, 7, -limit, limit - 0.5).cast(dtype));
}

TEST(Copy, SlicesExpandsTilesTransposesAndJoinsEveryDtype) {
  for (const DType dtype : one_of_each_size) {
    Trial trial;
    const Wire x = numbers_of(trial, dtype, {3, 1, 18, 7});
    for (const std::int64_t axis : {0, 2, 3}) {
      trial.output(slice(x, axis, 1));
      trial.output(slice(x, axis, 0, -1, 2));
      trial.output(reverse(x, axis));
      trial.output(concat({x, slice(x, axis, 0, 1), x}, axis));
    }
    trial.output(expand(x, {2, 3, 5, 18, 7}));
    trial.output(expand(slice(x, 3, 2, 3), {9}));
    trial.output(emit(ops::Tile{}, {x, x.integers({2, 3, 1, 2})}));
    EXPECT_TRUE(trial.runs_on_kernels(transpose(x, {3, 1, 0, 2}), 0)) << name_of(dtype);
  }
}

TEST(Copy, IsSharedAmongThreads) {
  Trial trial;
  const Wire x = trial.input({301, 1, 333});
  trial.output(expand(x, {3, 1}));
  EXPECT_TRUE(trial.runs_on_kernels(slice(x, 2, 5), 0));
}

TEST(View, KeepsItsSourceAliveThroughOtherViews) {
  Trial trial;
  const Wire source = trial.input({6, 1, 40}) * 2;
  const Wire part = pick(slice(source, 0, 2), 0, 1);
  const Wire joined = concat({part, trial.input({0, 40})}, 0);
  // This one could take the source's place in the arena, if that were thought to be free.
  const Wire other = reduce(ops::Reduce::Kind::sum, exp(trial.input({6, 1, 40})), {0});
  trial.output(slice(source, 0, 4));
  EXPECT_TRUE(trial.runs_on_kernels(joined + other));
  EXPECT_THAT(trial.steps(),
              ElementsAre("multiply", "view", "view", "view", "exp", "sum", "view", "add"));
}

TEST(View, ComesAndGoesWithTheShapes) {
  Trial trial;
  const Wire x(trial.graph, trial.graph.add_input("x", DType::float32, {Dim::symbol("rows"), 4}));
  trial.output(-slice(x * 2, 1, 1, 3));
  runtime::Engine engine = trial.engine();
  for (const std::int64_t rows : {2, 1, 2, 1}) {
    const Tensor expected =
        rows == 1 ? floats({1, 2}, {-2, -4}) : floats({2, 2}, {-2, -4, -10, -12});
    EXPECT_TRUE(agrees(engine.run(std::array{counting({rows, 4})})[0], expected, 0));
  }
}

TEST(Require, ChecksItsConditionEvenIfTheValueIsEmpty) {
  for (const std::int64_t size : {0, 50}) {
    Trial trial;
    const Wire is_positive = trial.input(floats({2}, {1, 2})) > 0;
    EXPECT_TRUE(trial.runs_on_kernels(
        -emit(ops::Require{"not positive"}, {trial.input({size}), is_positive})));
    trial.inputs[0] = floats({2}, {1, -2});
    EXPECT_REFUSED(trial.engine().run(trial.inputs), "not positive");
  }
}

TEST(Pad, AgreesInEveryModeAndCrops) {
  for (const DType dtype : one_of_each_size) {
    Trial trial;
    const Wire x = numbers_of(trial, dtype, {2, 5, 3, 4});
    for (const PadMode mode :
         {PadMode::constant, PadMode::reflect, PadMode::symmetric, PadMode::edge, PadMode::wrap}) {
      trial.output(pad(x, {0, 2, 1, 0}, {0, 1, 7, 0}, mode));
      trial.output(pad(x, {1, 0, 0, 3}, {0, 0, 0, 2}, mode));
      trial.output(pad(x, {0, -2, 0, 6}, {0, 3, -1, -5}, mode));
    }
    trial.output(pad(numbers_of(trial, dtype, {2, 0}), {1, 1}, {0, 2}));
    EXPECT_TRUE(trial.runs_on_kernels(
        pad(x, {0, 0, 1, 1}, {1, 0, 0, 2}, PadMode::constant, numbers_of(trial, dtype, {})), 0))
        << name_of(dtype);
  }
  Trial large;
  EXPECT_TRUE(large.runs_on_kernels(pad(large.input({90'001}), {70}, {9}, PadMode::reflect), 0));
}

TEST(Gather, AgreesForRowsElementsAndPositions) {
  for (const DType dtype : one_of_each_size) {
    Trial trial;
    const Wire x = numbers_of(trial, dtype, {4, 6, 5});
    for (const std::int64_t axis : {0, 1, 2}) {
      trial.output(take(x, indices_below(trial, 4, {2, 9}, DType::int32), axis));
      trial.output(take(x, x.integers({-1}), axis));
      trial.output(emit(ops::GatherElements{axis}, {x, indices_below(trial, 4, {3, 6, 2})}));
      trial.output(emit(ops::GatherND{true}, {x, indices_below(trial, 4, {7, axis + 1})}));
    }
    trial.output(take(x, indices_below(trial, 4, {0}), 1));
    EXPECT_TRUE(
        trial.runs_on_kernels(emit(ops::Gather{2, 1}, {x, indices_below(trial, 5, {4, 3})}), 0))
        << name_of(dtype);
  }
}

TEST(Gather, RefusesABadIndexOnAnyNumberOfThreads) {
  for (const std::int64_t width : {0, 300}) {
    Trial trial;
    const Wire table = trial.input({10, width});
    EXPECT_TRUE(trial.runs_on_kernels(take(table, indices_below(trial, 10, {2000}), 0), 0));
    trial.inputs[1].values<std::int64_t>()[1500] = -11;
    EXPECT_REFUSED(trial.engine(3).run(trial.inputs),
                   "the index -11 is out of range for 10 entries");
  }
}

TEST(Scatter, UpdatesRepeatedPositionsInTurn) {
  using Update = ops::ScatterND::Update;
  for (const DType dtype : {DType::float32, DType::int32}) {
    for (const Update update :
         {Update::replace, Update::add, Update::multiply, Update::min, Update::max}) {
      Trial trial;
      const Wire x = numbers_of(trial, dtype, {3, 19});
      const ops::ScatterND scatter{update, true};
      trial.output(
          emit(scatter, {x, indices_below(trial, 3, {9, 2}), numbers_of(trial, dtype, {9})}));
      EXPECT_TRUE(trial.runs_on_kernels(
          emit(scatter, {x, indices_below(trial, 3, {5, 1}), numbers_of(trial, dtype, {5, 19})}),
          0));
    }
  }
}

TEST(Range, CountsFromValuesThatARunGives) {
  for (const DType dtype : {DType::float32, DType::int32, DType::int64}) {
    Trial trial;
    const Wire start = trial.input(floats({}, {90.3F}).cast(dtype));
    EXPECT_TRUE(
        trial.runs_on_kernels(emit(ops::Range{}, {start, start.scalar(-7), start.scalar(-2)}), 0));
  }
}

TEST(Movement, RunsInBandsWithItsNeighbours) {
  for (const PadMode mode : {PadMode::constant, PadMode::edge}) {
    Trial trial;
    const Wire rows = take(trial.input({9, 40}), indices_below(trial, 9, {2, 150}), 0);
    const Wire padded = pad(slice(exp(rows), 2, 3, 33), {0, 4, 1}, {0, -2, 0}, mode);
    trial.output(reduce(ops::Reduce::Kind::sum, padded, {2}));
    for (const int threads : {1, 3}) {
      kernels::Target target = kernels::host_target(threads);
      target.l2_bytes = 4096;
      EXPECT_THAT(trial.steps(target), ElementsAre("in bands: gather, exp, copy, pad, sum"));
      EXPECT_TRUE(trial.agrees_when_planned_for(target, 2e-6));
    }
  }
}

}  // namespace
}  // namespace netlift::test
