#include <cfloat>
#include <cmath>
#include <random>
#include <set>

#include "backends/cpu/schedule.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/pool.h"
#include "tensor/elements.h"
#include "trial.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;

// Each of the eight sets of a bias, a residual and an activation, by turns.
Wire finish(Trial& trial, Wire x, std::int64_t turn, bool has_residual = true) {
  if (turn % 2 == 1) x = x + trial.weight({x.shape()[-1].number()});
  if (turn / 2 % 2 == 1 && has_residual) x = trial.input(x.shape().sizes()) + x;
  if (turn / 4 % 3 == 0) return x;
  // These have no steep part, so that the error is still judged against the size of the sums.
  return activate(turn / 4 % 3 == 1 ? Activation{Activation::Kind::clip, -0.5, 30}
                                    : Activation{Activation::Kind::leaky_relu, 0.5},
                  x);
}

TEST(Dense, AgreesAroundEveryTileEdge) {
  std::int64_t turn = 0;
  for (const std::int64_t rows : {1, 2, 3, 4, 5, 6, 7, 13}) {
    for (const std::int64_t columns : edge_sizes) {
      for (const bool is_float16 : {false, true}) {
        const std::int64_t depth = 1 + ++turn % 7;
        Trial trial;
        const Wire weights =
            is_float16 ? trial.float16_weight({depth, columns}) : trial.weight({depth, columns});
        const Wire y = finish(trial, matmul(trial.input({rows, depth}), weights), turn / 2);
        ASSERT_TRUE(trial.runs_on_kernels(y)) << text(rows, " x ", depth, " x ", columns);
        ASSERT_EQ(trial.steps().size(), 1);
      }
    }
  }
}

TEST(Dense, AgreesAcrossPassesBlocksAndThreads) {
  for (const Sizes& size :
       {Sizes{7, 512, 20}, Sizes{7, 513, 20}, Sizes{2, 1100, 70}, Sizes{252, 2, 17},
        Sizes{253, 2, 17}, Sizes{1100, 30, 5}, Sizes{1, 700, 450}, Sizes{40, 520, 33}}) {
    for (const std::int64_t turn : {7, 11}) {
      Trial trial;
      const Wire product =
          matmul(trial.input({size[0], size[1]}), trial.weight({size[1], size[2]}));
      ASSERT_TRUE(trial.runs_on_kernels(finish(trial, product, turn))) << to_string(size);
    }
  }
}

TEST(Dense, ReluKeepsNan) {
  Trial trial;
  Tensor x = trial.random({7, 3});
  x.values<float>()[4] = NAN;
  x.values<float>()[9] = INFINITY;
  const Wire input = trial.input(x);
  trial.output(activate(Activation::relu(), matmul(input, trial.weight({3, 64}))));
  EXPECT_TRUE(
      trial.runs_on_kernels(activate(Activation::relu(6), matmul(input, trial.weight({3, 5})))));
}

TEST(MatMul, BroadcastsBatchesOfActivationsAndOfWeights) {
  const std::vector<std::pair<Sizes, Sizes>> cases = {
      {{5, 7}, {7, 19}},         {{2, 3, 5, 7}, {2, 3, 7, 33}}, {{2, 1, 4, 3}, {3, 3, 17}},
      {{4, 6}, {3, 6, 2}},       {{3, 4, 6}, {1, 1, 6, 16}},    {{6, 1, 40}, {6, 40, 1}},
      {{8, 64, 64}, {8, 64, 17}}};
  std::int64_t turn = 0;
  for (const auto& [a, b] : cases) {
    for (const bool is_constant : {false, true}) {
      Trial trial;
      const Wire product = matmul(trial.input(a), is_constant ? trial.weight(b) : trial.input(b));
      ASSERT_TRUE(trial.runs_on_kernels(finish(trial, product, ++turn))) << text(a, b);
    }
  }
}

// A random window, and an image and a kernel that suit it.
struct Geometry {
  explicit Geometry(std::uint32_t seed) : generator(seed) {
    const std::int64_t axes = pick({1, 2, 2, 3});
    image = {pick({1, 2})};
    window.padding = static_cast<ops::Padding>(pick({0, 0, 1, 2}));
    for (int axis = 0; axis < axes; ++axis) {
      kernel.push_back(axis == axes - 1 ? pick({1, 2, 3, 3, 5, 7}) : pick({1, 2, 3}));
      window.strides.push_back(pick({1, 1, 2, 2, 3}));
      window.dilations.push_back(pick({1, 1, 1, 2}));
      const std::int64_t reach = (kernel.back() - 1) * window.dilations.back() + 1;
      const bool is_given = window.padding == ops::Padding::given;
      window.before.push_back(is_given ? pick({0, 1, 3}) % reach : 0);
      window.after.push_back(is_given ? pick({0, 1, 2}) % reach : 0);
      image.push_back((is_given ? reach : 1) +
                      (axis == axes - 1 ? pick({0, 3, 4, 9}) : pick({0, 2})));
    }
  }

  std::int64_t pick(const Sizes& choices) { return choices[generator() % choices.size()]; }

  Wire convolve(Trial& trial, const Op& op, std::int64_t groups, std::int64_t channels,
                std::int64_t filters) {
    image.push_back(groups * channels);
    kernel.insert(kernel.end(), {channels, groups * filters});
    const Wire x = trial.input(image);
    const std::int64_t kind = pick({0, 0, 1, 2});
    return emit(op, {x, kind == 0   ? trial.weight(kernel)
                        : kind == 1 ? trial.float16_weight(kernel)
                                    : trial.input(kernel)});
  }

  std::mt19937 generator;
  Sizes image;
  Sizes kernel;
  ops::Window window;
};

TEST(Convolution, AgreesOnRandomWindows) {
  for (std::uint32_t seed = 0; seed < 120; ++seed) {
    Geometry shape(seed);
    Trial trial;
    const std::int64_t groups = shape.pick({1, 1, 2, 3});
    const std::int64_t channels = shape.pick({groups == 1 ? 1 : 2, 3, 4});
    const Wire y = shape.convolve(trial, ops::Conv{shape.window, groups}, groups, channels,
                                  shape.pick({1, 5, 16, 19}));
    ASSERT_TRUE(trial.runs_on_kernels(finish(trial, y, seed))) << "seed " << seed;
  }
}

TEST(Convolution, AgreesAcrossPassesBlocksAndThreads) {
  const std::vector<std::pair<Sizes, Sizes>> cases = {{{1, 3, 4, 200}, {3, 3, 200, 66}},
                                                      {{2, 25, 27, 3}, {3, 3, 3, 8}},
                                                      {{1, 30, 30, 150}, {1, 2, 150, 1}}};
  for (const auto& [image, kernel] : cases) {
    Trial trial;
    const Wire y = emit(ops::Conv{{.padding = ops::Padding::same}},
                        {trial.input(image), trial.weight(kernel)});
    ASSERT_TRUE(trial.runs_on_kernels(finish(trial, y, 11))) << text(image, kernel);
  }
}

TEST(Convolution, LeavesVastPaddingToTheReference) {
  Trial trial;
  const ops::Window window{
      .strides = {1 << 20, 1 << 20}, .before = {1 << 20, 1 << 20}, .after = {1 << 20, 1 << 20}};
  trial.output(emit(ops::Conv{window}, {trial.input({1, 2, 2, 2}), trial.weight({2, 2, 2, 3})}));
  EXPECT_THAT(trial.steps(), ElementsAre("reference Conv"));
  EXPECT_TRUE(trial.agrees_with_reference());
}

TEST(TransposedConvolution, AgreesOnRandomWindows) {
  for (std::uint32_t seed = 0; seed < 80; ++seed) {
    Geometry shape(seed);
    Trial trial;
    const std::int64_t groups = shape.pick({1, 1, 2});
    Sizes extra;
    for (const std::int64_t stride : shape.window.strides) extra.push_back(seed % stride);
    const std::int64_t channels = shape.pick({1, 2});
    const Wire y = shape.convolve(trial, ops::ConvTranspose{shape.window, groups, extra}, groups,
                                  channels, shape.image.size() > 2 ? 2 : 17);
    ASSERT_TRUE(trial.runs_on_kernels(finish(trial, y, seed))) << "seed " << seed;
  }
}

// The side of the patches that the graph's first step takes; 0 if it convolves directly.
std::int64_t winograd_side(const Graph& graph, const kernels::Target& target,
                           bool has_free_sizes = false) {
  runtime::ModelTraits traits(graph, Precision::as_saved);
  traits.has_free_sizes = has_free_sizes;
  const runtime::ShapeSolver solver(graph);
  const cpu::Schedule schedule = cpu::make_schedule(graph, solver, traits, target);
  return size_among(launch_of(schedule.steps[0], solver.fixed_shapes(), target).value().sizes,
                    runtime::Extent::side);
}

TEST(Winograd, AgreesForBothSidesAroundEveryEdge) {
  struct Case {
    Sizes image;
    std::int64_t filters;
    Sizes before;
    Sizes after;
  };
  std::set<std::int64_t> sides;
  std::int64_t turn = 0;
  for (const auto& [image, filters, before, after] :
       {Case{{1, 16, 16, 64}, 64, {1, 1}, {1, 1}}, Case{{2, 23, 21, 49}, 67, {1, 1}, {1, 1}},
        Case{{1, 24, 42, 48}, 56, {0, 0}, {0, 0}}, Case{{3, 13, 15, 65}, 72, {3, 0}, {2, 5}},
        Case{{1, 6, 6, 96}, 100, {1, 1}, {1, 1}}, Case{{5, 8, 7, 90}, 81, {1, 1}, {1, 1}}}) {
    Trial trial;
    const Wire y = emit(ops::Conv{.window = {.before = before, .after = after}},
                        {trial.input(image), trial.weight({3, 3, image[3], filters})});
    ASSERT_TRUE(trial.runs_on_kernels(finish(trial, y, 3 + 4 * turn++), 1e-5)) << to_string(image);
    for (const int side : {2, 4}) {
      // Fewer lanes make multiplying dearer, which favours the larger side.
      const kernels::Target target{"other", side == 4 ? 1 : 8, 16, 1 << 15, 1 << 16, side};
      sides.insert(winograd_side(trial.graph, target));
      ASSERT_TRUE(trial.agrees_when_planned_for(target, 1e-5)) << to_string(image);
    }
  }
  sides.erase(0);
  EXPECT_THAT(sides, ElementsAre(2, 4));
}

TEST(Winograd, KeepsAnOutlierWithinItsWindows) {
  for (const float outlier : {NAN, INFINITY, -FLT_MAX / 1000, 1e9F, -9999.0F}) {
    // The larger image takes the larger patches.
    for (const std::int64_t side : {6, 11}) {
      const std::int64_t channels = side == 6 ? 90 : 35;
      const kernels::Target target{"other", side == 6 ? 8 : 1, 16, 1 << 15, 1 << 16, 2};
      Trial trial;
      // Each image has the outlier at another place in a patch, and in another channel.
      constexpr std::int64_t images = 16;
      Tensor x = trial.random({images, side, side, channels});
      Tensor is_apart = filled(DType::boolean, {images, side, side, 1}, 1);
      for (std::int64_t image = 0; image < images; ++image) {
        const std::int64_t pixel = (image * side + 1 + image / 4) * side + 1 + image % 4;
        x.values<float>()[pixel * channels + image * 7 % channels] = outlier;
        for (int tap = 0; tap < 9; ++tap)
          is_apart.values<bool>()[pixel + (tap / 3 - 1) * side + tap % 3 - 1] = false;
      }
      const Wire y = finish(trial,
                            emit(ops::Conv{.window = {.padding = ops::Padding::same}},
                                 {trial.input(x), trial.weight({3, 3, channels, channels})}),
                            3);
      // The second output is judged against ordinary values alone.
      trial.output(y);
      trial.output(select(trial.constant(is_apart), y, y.scalar(0)));
      ASSERT_EQ(winograd_side(trial.graph, target), side == 6 ? 2 : 4);
      ASSERT_TRUE(trial.agrees_when_planned_for(target, 1e-5)) << outlier << " in " << side;
    }
  }
}

TEST(Winograd, GivesExactZerosWhereAWindowHoldsNothingElse) {
  Trial trial;
  Tensor x = trial.random({1, 16, 16, 64});
  std::fill_n(x.values<float>().begin(), 7 * 16 * 64, 0.0F);
  trial.output(emit(ops::Conv{}, {trial.input(x), trial.weight({3, 3, 64, 64})}));
  ASSERT_THAT(trial.steps()[0], ::testing::StartsWith("winograd"));
  const Tensor y = trial.engine(1).run(trial.inputs)[0];
  EXPECT_EQ(std::ranges::count(y.values<float>(), 0.0F), 5 * 14 * 64);
}

TEST(Winograd, PacksTheSameWayAtEverySizeIfSizesAreFree) {
  for (const std::int64_t size : {2, 7, 64}) {
    Trial trial;
    trial.output(emit(ops::Conv{.window = {.padding = ops::Padding::same}},
                      {trial.input({1, size, size, 64}), trial.weight({3, 3, 64, 64})}));
    EXPECT_EQ(winograd_side(trial.graph, kernels::host_target(1), true), 4);
  }
}

TEST(LineWinograd, AgreesAtEveryNumberOfTapsAndAlongEachAxis) {
  struct Case {
    Sizes image;
    Sizes kernel;
    std::int64_t dilation;
    ops::Padding padding = ops::Padding::same;
  };
  int turn = 0;
  for (const auto& [image, kernel, dilation, padding] :
       {Case{{1, 70, 32}, {3, 32, 33}, 1}, Case{{2, 45, 35}, {4, 35, 32}, 2},
        Case{{1, 600, 32}, {5, 32, 48}, 3, {}}, Case{{3, 61, 40}, {7, 40, 32}, 1},
        Case{{1, 300, 33}, {11, 33, 32}, 5}, Case{{1, 50, 3, 32}, {7, 1, 32, 32}, 2, {}},
        Case{{2, 3, 33, 32}, {1, 6, 32, 36}, 1}}) {
    Trial trial;
    const ops::Window window{.dilations = Sizes(kernel.size() - 2, dilation), .padding = padding};
    const Wire y = emit(ops::Conv{window}, {trial.input(image), trial.weight(kernel)});
    ASSERT_TRUE(trial.runs_on_kernels(finish(trial, y, 3 + 4 * turn++), 1e-5)) << to_string(kernel);
    EXPECT_THAT(trial.steps()[0], ::testing::StartsWith("line winograd"));
  }
}

TEST(LineWinograd, KeepsAnOutlierWithinItsWindows) {
  for (const std::int64_t taps : {3, 5, 7}) {
    for (const float outlier : {NAN, INFINITY, 1e9F}) {
      Trial trial;
      // Each line has the outlier at another place in a patch.
      Tensor x = trial.random({4, 40, 32});
      Tensor is_apart = filled(DType::boolean, {4, 40, 1}, 1);
      for (std::int64_t pixel = 16; pixel < 160; pixel += 41) {
        x.values<float>()[pixel * 32 + 5] = outlier;
        std::fill_n(&is_apart.values<bool>()[pixel - taps / 2], taps, false);
      }
      const Wire y = emit(ops::Conv{{.padding = ops::Padding::same}},
                          {trial.input(x), trial.weight({taps, 32, 32})});
      trial.output(y);
      trial.output(select(trial.constant(is_apart), y, y.scalar(0)));
      ASSERT_THAT(trial.steps()[0], ::testing::StartsWith("line winograd"));
      ASSERT_TRUE(trial.agrees_with_reference(1e-5)) << outlier << " under " << taps;
    }
  }
}

TEST(Depthwise, AgreesOnRandomWindows) {
  for (std::uint32_t seed = 0; seed < 150; ++seed) {
    Geometry shape(seed);
    Trial trial;
    const std::int64_t groups = shape.pick({2, 7, 16, 17, 35});
    const Wire y =
        shape.convolve(trial, ops::Conv{shape.window, groups}, groups, 1, shape.pick({1, 1, 3}));
    ASSERT_TRUE(trial.runs_on_kernels(finish(trial, y, seed, false))) << "seed " << seed;
    ASSERT_THAT(trial.steps(), ElementsAre(::testing::StartsWith("depthwise")));
  }
}

TEST(Depthwise, AgreesAtEachUnrolledWidthAndAcrossThreads) {
  for (const std::int64_t size : {3, 5, 7}) {
    for (const std::int64_t stride : {1, 2}) {
      for (const std::int64_t width : {1, 7, 8, 9, 15, size == 3 && stride == 1 ? 700 : 16}) {
        Trial trial;
        const ops::Conv op{{.strides = {stride, stride}, .padding = ops::Padding::same}, 19};
        const Wire y =
            emit(op, {trial.input({1, 3, width, 19}), trial.weight({size, size, 1, 19})});
        ASSERT_TRUE(trial.runs_on_kernels(y)) << text(size, " / ", stride, " over ", width);
      }
    }
  }
}

TEST(Pooling, AgreesOnRandomWindowsAndKeepsNan) {
  for (std::uint32_t seed = 0; seed < 120; ++seed) {
    Geometry shape(seed);
    Trial trial;
    shape.window.rounds_up = shape.pick({0, 1}) == 1;
    shape.image.push_back(shape.pick({1, 5, 16, 17, 67}));
    Tensor x = trial.random(shape.image);
    x.values<float>()[seed * 31 % x.size()] = NAN;
    const ops::Pool op{seed % 3 == 0 ? ops::Pool::Kind::max : ops::Pool::Kind::average,
                       shape.kernel, shape.window, seed % 3 == 1 || seed % 12 == 0, seed % 6 == 0};
    ASSERT_TRUE(trial.runs_on_kernels(emit(op, {trial.input(x)}))) << "seed " << seed;
  }
}

TEST(PositivePart, GivesZeroForNanInEveryKernelThatFusesIt) {
  struct Case {
    Sizes kernel;
    std::int64_t groups;
  };
  for (const auto& [kernel, groups] : {Case{{1, 1, 48, 64}, 1}, Case{{1, 1, 48, 21}, 1},
                                       Case{{3, 3, 48, 48}, 1}, Case{{3, 3, 1, 48}, 48}}) {
    Trial trial;
    Tensor x = trial.random({1, 20, 20, 48});
    x.values<float>()[5000] = NAN;
    const Wire y = emit(ops::Conv{.groups = groups}, {trial.input(x), trial.weight(kernel)});
    ASSERT_TRUE(trial.runs_on_kernels(activate({Activation::Kind::positive_part}, y), 1e-5));
    EXPECT_THAT(trial.steps(), ElementsAre(::testing::EndsWith("+ relu")));
  }
}

TEST(Pooling, CanSkipNanAsTensorFlowDoes) {
  Trial trial;
  const Wire x = trial.input(floats({1, 5, 1}, {1, NAN, NAN, -INFINITY, 2}));
  const ops::Pool op{.kind = ops::Pool::Kind::max, .size = {2}, .skips_nan = true};
  ASSERT_TRUE(trial.runs_on_kernels(emit(op, {x})));
  EXPECT_TRUE(agrees(trial.engine(1).run(trial.inputs)[0],
                     floats({1, 4, 1}, {1, -FLT_MAX, -FLT_MAX, 2}), 0));
}

}  // namespace
}  // namespace netlift::test
