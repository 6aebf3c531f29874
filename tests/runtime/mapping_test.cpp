// The kernels that pass over a tensor once or twice.

#include <algorithm>
#include <cmath>

#include "ops/normalize.h"
#include "ops/resize.h"
#include "ops/softmax.h"
#include "passes/simplify.h"
#include "tensor/elements.h"
#include "tensor/extents.h"
#include "trial.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using Reduction = ops::Reduce::Kind;

TEST(Chain, AgreesForEveryWayToBroadcast) {
  for (const Sizes& shape : {Sizes{2, 3, 4, 5}, Sizes{2, 2, 31, 17}, Sizes{2, 1, 3, 530}}) {
    for (int pattern = 0; pattern < 16; ++pattern) {
      Sizes one = shape;
      Sizes other = shape;
      for (int axis = 0; axis < 4; ++axis) ((pattern >> axis) % 2 == 1 ? one : other)[axis] = 1;
      Trial trial;
      const Wire y = (trial.input(one) - trial.input(other)) * trial.input(one) + 0.5;
      ASSERT_TRUE(trial.runs_on_kernels(y)) << text(one, other);
    }
  }
}

TEST(Chain, AgreesAroundBlockEdgesAndAcrossThreads) {
  for (const Sizes& shape : {Sizes{}, Sizes{511}, Sizes{512}, Sizes{513}, Sizes{21'001, 3}}) {
    Trial trial;
    const Wire x = trial.input(shape);
    const Wire y =
        unary(UnaryFunction::exp, x * trial.weight(shape.size() == 2 ? Sizes{3} : shape));
    ASSERT_TRUE(trial.runs_on_kernels(y / (y + 1))) << to_string(shape);
    EXPECT_THAT(trial.steps(), ElementsAre("multiply + exp + add + divide"));
  }
}

TEST(HalfCast, RoundsAsTheReferenceDoes) {
  for (const std::int64_t size : {1, 15, 16, 17, 40'001}) {
    for (const double limit : {1e-6, 1.0, 1e5}) {
      Trial trial;
      const Wire halves = cast(trial.input(trial.random({size}, limit)), DType::float16);
      trial.output(halves);
      ASSERT_TRUE(trial.runs_on_kernels(cast(halves, DType::float32), 0)) << size << " " << limit;
    }
  }
}

TEST(HalfCast, PutsArithmeticOnFloat16OnKernels) {
  Trial trial;
  const Wire x = trial.input(trial.random({5, 40}, 9).cast(DType::float16));
  trial.output(activate(Activation::relu(6), x * x));
  EXPECT_TRUE(trial.agrees_with_reference(0));
  trial.graph = specialize(trial.graph, std::array{x.shape()});
  EXPECT_THAT(trial.steps(), ::testing::Each(::testing::Not(::testing::StartsWith("reference"))));
}

TEST(Chain, EndsWhereAValueIsNeededOutside) {
  Trial trial;
  const Wire inner = trial.input({4, 9}) * 2 + 1;
  trial.output(inner);
  EXPECT_TRUE(trial.runs_on_kernels(inner * inner - 3));
  EXPECT_THAT(trial.steps(), ElementsAre("multiply + add", "multiply + subtract"));
}

TEST(Chain, IsCutAtItsLimits) {
  Trial trial;
  Wire x = trial.input({3, 20});
  for (int link = 0; link < 30; ++link) x = x + trial.input({20});
  for (int link = 0; link < 30; ++link) x = -x;
  EXPECT_TRUE(trial.runs_on_kernels(x));
}

TEST(Softmax, AgreesAlongAndAcrossVectors) {
  for (const std::int64_t size : edge_sizes) {
    for (const std::int64_t axis : {0, 1, -1}) {
      Trial trial;
      const Wire x = trial.input(trial.random({2, 5, size}, 100));
      trial.output(emit(ops::Softmax{axis, true}, {x}));
      ASSERT_TRUE(trial.runs_on_kernels(emit(ops::Softmax{axis}, {x}))) << size << " " << axis;
    }
  }
}

TEST(Softmax, TreatsNanAndInfinityAsTheReferenceDoes) {
  constexpr float big = INFINITY;
  for (const std::int64_t axis : {0, 1}) {
    Trial trial;
    const Wire x = trial.input(floats(
        {5, 3}, {1, -big, 2, -big, -big, -big, 0, big, 1, 3, 2, NAN, -1e30F, -1e30F, -2e30F}));
    trial.output(emit(ops::Softmax{axis, true}, {x}));
    EXPECT_TRUE(trial.runs_on_kernels(emit(ops::Softmax{axis}, {x})));
  }
}

TEST(Softmax, KeepsATinyLogProbability) {
  for (const std::int64_t axis : {0, 1}) {
    Trial trial;
    const Wire x = trial.input(floats({2, 2}, {0, -40, -40, 0}));
    const Wire logs = emit(ops::Softmax{axis, true}, {x});
    EXPECT_TRUE(trial.runs_on_kernels(unary(UnaryFunction::log, -logs)));
    EXPECT_NEAR(trial.engine(1).run(trial.inputs)[0].values<float>()[0], -40, 1e-4);
  }
}

TEST(Reduce, AgreesAlongAndAcrossVectorsAndKeepsNan) {
  for (const std::int64_t size : edge_sizes) {
    for (const Axes& axes : {Axes{3}, Axes{1, 2}, Axes{0}, Axes{-1, -2}, Axes{}}) {
      Trial trial;
      Tensor values = trial.random({2, 3, 4, size});
      values.values<float>()[size / 2] = NAN;
      const Wire x = trial.input(values);
      for (const Reduction kind : {Reduction::sum, Reduction::min, Reduction::max}) {
        trial.output(emit(ops::Reduce{kind, axes}, {x}));
      }
      ASSERT_TRUE(trial.runs_on_kernels(emit(ops::Reduce{Reduction::mean, axes, true}, {x})))
          << text(size, axes);
    }
  }
}

TEST(Reduce, LongSumsDoNotDrift) {
  Trial trial;
  const Wire x = trial.input(filled(DType::float32, {200'000, 2}, 0.1));
  trial.output(reduce(Reduction::sum, x, {0}));
  EXPECT_TRUE(trial.runs_on_kernels(reduce(Reduction::mean, x, {0, 1})));
}

TEST(Normalize, AgreesOverLayersInstancesAndGroups) {
  for (const std::int64_t size : edge_sizes) {
    for (const Axes& axes : {Axes{-1}, Axes{2, 3}, Axes{1, 2}, Axes{1, 3}, Axes{0, 1, 2, 3}}) {
      Trial trial;
      const Wire x = trial.input({2, 7, 3, size});
      trial.output(emit(ops::Normalize{axes, 1e-3, false}, {x}));
      const Wire normal = emit(ops::Normalize{axes, 1e-3}, {x});
      ASSERT_TRUE(trial.runs_on_kernels(normal * trial.weight({size}) + trial.weight({size})))
          << text(size, axes);
      ASSERT_THAT(trial.steps(), ElementsAre("normalize", "normalize + scale + bias"));
    }
  }
}

TEST(Normalize, AgreesAcrossThreadsAndFarFromZero) {
  for (const Axes& axes : {Axes{2, 3}, Axes{1}, Axes{1, 3}}) {
    Trial trial;
    const Wire x = trial.input({2, 900, 10, 8}) + 100;
    // The mean is rounded to a float, whose neighbours are 8e-6 apart.
    EXPECT_TRUE(trial.runs_on_kernels(emit(ops::Normalize{axes, 1e-5}, {x}), 1e-4));
  }
}

TEST(Resize, AgreesForEachMethodUpAndDown) {
  using Method = ops::Resize::Method;
  for (const Method method : {Method::nearest, Method::linear, Method::cubic, Method::area}) {
    for (const std::int64_t channels : {1, 3, 16, 35}) {
      Trial trial;
      const Wire x = trial.input({2, 5, 8, channels});
      trial.output(emit(ops::Resize{{-1}, method}, {x, x.integers({7})}));
      trial.output(emit(ops::Resize{{2, 0, 1}, method}, {x, x.integers({3, 3, 5})}));
      ASSERT_TRUE(
          trial.runs_on_kernels(emit(ops::Resize{{1, 2}, method}, {x, x.integers({11, 3})})));
    }
  }
}

TEST(Resize, ANanReachesOnlyTheWindowsThatHoldIt) {
  using Method = ops::Resize::Method;
  // From 9 to 4, each of these places lies in one window, and just past the end of another.
  for (const auto& [method, place] : {std::pair{Method::linear, 8}, {Method::area, 3}}) {
    Trial trial;
    Tensor values = trial.random({9});
    values.values<float>()[place] = NAN;
    const Wire x = trial.input(values);
    trial.output(
        emit(ops::Resize{.axes = {0}, .method = method, .antialias = true}, {x, x.integers({4})}));
    const Tensor y = trial.engine(1).run(trial.inputs)[0];
    EXPECT_EQ(std::ranges::count_if(y.values<float>(), [](float v) { return std::isnan(v); }), 1)
        << place;
  }
}

TEST(Transpose, MovesEveryElementForEveryOrder) {
  for (const Sizes& shape : {Sizes{2, 3, 4, 5}, Sizes{17, 1, 8, 19}, Sizes{4, 33, 2, 16}}) {
    Axes order{0, 1, 2, 3};
    while (std::ranges::next_permutation(order).found) {
      Trial trial;
      ASSERT_TRUE(trial.runs_on_kernels(transpose(trial.input(shape), order), 0))
          << text(shape, order);
    }
  }
  Trial large;
  EXPECT_TRUE(large.runs_on_kernels(transpose(large.input({2, 150, 203}), {0, 2, 1}), 0));
}

}  // namespace
}  // namespace netlift::test
