#include <atomic>
#include <cmath>
#include <limits>
#include <random>
#include <thread>

#include "backends/cpu/steps/weights.h"
#include "eval/evaluate.h"
#include "ops/conv.h"
#include "ops/gather.h"
#include "ops/normalize.h"
#include "ops/range.h"
#include "ops/softmax.h"
#include "runtime/arena_layout.h"
#include "support/instruction_sets.h"
#include "tensor/elements.h"
#include "trial.h"

namespace netlift::test {
namespace {

using runtime::Engine;
using ::testing::ElementsAre;

Wire free_rows(Trial& trial, std::int64_t columns) {
  return {trial.graph, trial.graph.add_input("x", DType::float32, {Dim::symbol("rows"), columns})};
}

Tensor run(Engine& engine, const Tensor& input) { return engine.run(std::array{input})[0]; }

TEST(Lowering, FusesABlockAndNeedsNoWeights) {
  Trial trial;
  const auto weight = [&](const Sizes& shape) {
    return trial.constant(Constant::shape_only(DType::float32, shape));
  };
  const auto convolve = [&](Wire x, const Sizes& kernel, std::int64_t groups = 1) {
    return emit(ops::Conv{{.padding = ops::Padding::same}, groups}, {x, weight(kernel)}) +
           weight({kernel.back()});
  };
  const Wire x = trial.input({1, 8, 8, 4});
  Wire y = activate(Activation::relu(), convolve(x, {1, 1, 4, 12}));
  y = activate({Activation::Kind::swish}, convolve(y, {3, 3, 1, 12}, 12));
  y = reduce(ops::Reduce::Kind::mean, x + convolve(y, {1, 1, 12, 4}), {1, 2}, true);
  trial.output(emit(ops::Softmax{}, {matmul(reshape(y, {1, 4}), weight({4, 10}))}));
  EXPECT_THAT(trial.steps(), ElementsAre("conv 1x1 + bias + relu", "depthwise 3x3 + bias + swish",
                                         "conv 1x1 + bias + residual", "mean", "dense", "softmax"));
  Engine engine = trial.engine(1);
  EXPECT_REFUSED(engine.run(trial.inputs), "the model has no weights");
}

TEST(Lowering, DoesNotFuseWhatIsReadTwiceOrGrows) {
  Trial trial;
  const Wire x = trial.input({3, 4});
  const Wire shared = matmul(x, trial.weight({4, 5}));
  trial.output(shared);
  trial.output(shared + trial.weight({5}));
  trial.output(matmul(x, trial.weight({4, 1})) + trial.weight({5}));
  trial.output(matmul(x, trial.weight({4, 5})) + trial.weight({3, 1}));
  EXPECT_THAT(trial.steps(), ElementsAre("dense", "add", "dense", "add", "dense", "add"));
  EXPECT_TRUE(trial.agrees_with_reference());
}

TEST(Arena, BuffersOverlapOnlyIfNeverNeededTogether) {
  std::mt19937 random(1);
  std::vector<runtime::Lifetime> buffers;
  for (int index = 0; index < 300; ++index) {
    const auto below = [&](std::int64_t limit) { return std::int64_t(random() % limit); };
    const std::int64_t first = below(100);
    buffers.push_back({below(5000), first, first + below(8)});
  }
  const auto [offsets, bytes] = runtime::lay_out(buffers);
  for (std::size_t a = 0; a < buffers.size(); ++a) {
    ASSERT_LE(offsets[a] + buffers[a].bytes, bytes);
    for (std::size_t b = 0; b < a; ++b) {
      ASSERT_TRUE(buffers[a].last_step < buffers[b].first_step ||
                  buffers[b].last_step < buffers[a].first_step ||
                  offsets[a] + buffers[a].bytes <= offsets[b] ||
                  offsets[b] + buffers[b].bytes <= offsets[a]);
    }
  }
}

TEST(Arena, ALongChainNeedsTwoTensors) {
  Trial trial;
  Wire x = trial.input({64, 64});
  for (int layer = 0; layer < 50; ++layer) x = emit(ops::Softmax{}, {x});
  trial.output(x);
  Engine engine = trial.engine();
  engine.run(trial.inputs);
  EXPECT_LT(engine.backend().working_bytes(), 3 * 64 * 64 * 4);
}

TEST(Engine, MixesKernelsWithReferenceCodeAndAllocatesNothing) {
  Trial trial;
  const Wire x = trial.input({4, 6});
  const Wire rows =
      emit(ops::Gather{}, {trial.weight({9, 6}), trial.input(integers({4}, {8, 0, 3, 3}))});
  Wire y = matmul(concat({x, rows}, 1), trial.weight({12, 8}));
  y = pad(slice(unary(UnaryFunction::sin, reshape(y, {2, 16})), 1, 3), {0, 1}, {1, 0});
  trial.output(cast(cast(y, DType::float64) * 3, DType::float32) + 1);
  trial.output(cast(x * 50, DType::int32) + 7);
  trial.output(emit(ops::Softmax{}, {slice(x, 0, 0, 0)}));
  EXPECT_TRUE(trial.agrees_with_reference());
}

TEST(Engine, AnOutputMayBeAnInputAConstantOrAnotherOutput) {
  Trial trial;
  const Wire x = trial.input({2, 3});
  const Wire y = x * 2;
  for (const Wire output :
       {x, reshape(x, {6}), trial.weight({2}), reshape(y, {3, 2}), y, y, y + x}) {
    trial.output(output);
  }
  EXPECT_TRUE(trial.agrees_with_reference());
}

TEST(Engine, NeverOverwritesAnOutputThatIsHeld) {
  Trial trial;
  trial.output(trial.input({1}) + 1);
  Engine engine = trial.engine(1);
  std::vector<Tensor> held;
  for (const float x : {0.0F, 1.0F, 2.0F, 3.0F})
    held.push_back(run(engine, floats({1}, {x})).reshaped({}));
  for (int index = 0; index < 4; ++index) EXPECT_EQ(held[index].values<float>()[0], index + 1);
}

TEST(Engine, TakesItsOwnOutputsBackWithoutAllocating) {
  Trial trial;
  trial.output(
      matmul(trial.input(floats({1, 2}, {1, 1})), trial.constant(floats({2, 2}, {1, 1, 1, 0}))));
  Engine engine = trial.engine(1);
  std::span<const Tensor> pair = engine.run(trial.inputs);
  EXPECT_EQ(allocations_in([&] { pair = engine.run(engine.run(pair)); }), 0);
  EXPECT_TRUE(agrees(pair[0], floats({1, 2}, {5, 3})));
}

TEST(Engine, KeepsPlansForSeveralShapesAndPacksOnce) {
  Trial trial;
  Tensor values = trial.random({100, 50});
  std::atomic<int> packings = 0;
  const Constant counted =
      Constant::derived(DType::float32, {100, 50}, {}, [&](std::span<const Tensor>) {
        ++packings;
        return values;
      });
  trial.output(unary(UnaryFunction::sin, matmul(free_rows(trial, 100), trial.constant(counted))));
  const auto program = trial.program();
  std::vector<Tensor> inputs;
  std::vector<Tensor> expected;
  for (std::int64_t rows = 1; rows <= 40; ++rows) {
    inputs.push_back(trial.random({rows, 100}, 0.1));
    expected.push_back(evaluate(trial.graph, std::array{inputs.back()})[0]);
  }
  packings = 0;
  const auto run_all_twice = [&] {
    Engine engine = engine_for(program, 2);
    for (int turn = 0; turn < 80; ++turn) {
      EXPECT_TRUE(agrees(run(engine, inputs[turn % 40]), expected[turn % 40], 2e-6));
    }
  };
  std::thread other(run_all_twice);
  run_all_twice();
  other.join();
  EXPECT_EQ(packings, 1);

  Engine engine = engine_for(program, 1);
  run(engine, inputs[0]);
  run(engine, inputs[39]);
  EXPECT_EQ(allocations_in([&] { run(engine, inputs[0]), run(engine, inputs[39]); }), 0);
  EXPECT_TRUE(agrees(run(engine, inputs[0]), expected[0], 2e-6));
}

TEST(Engine, Float16PrecisionRoundsWeightsUnlessTheyWouldOverflow) {
  for (const auto& [weight, stored] : {std::pair{1.0001F, 1.0F}, std::pair{70'000.0F, 70'000.0F}}) {
    Trial trial;
    trial.output(
        matmul(trial.input(floats({1, 1}, {1})), trial.constant(floats({1, 1}, {weight}))));
    EXPECT_EQ(trial.engine(1, Precision::fp16).run(trial.inputs)[0].values<float>()[0], stored);
    EXPECT_EQ(trial.engine(1).run(trial.inputs)[0].values<float>()[0], weight);
  }
}

TEST(Engine, PacksWeightsIn16BitsOnlyWhereThatIsExact) {
  for (const DType exact : {DType::float16, DType::bfloat16, DType::float32}) {
    Trial trial;
    Tensor weights = trial.random({130, 131}).cast(exact).cast(DType::float32);
    weights.values<float>()[7] = 0x1p-24F;
    trial.output(matmul(trial.input({3, 130}), trial.constant(weights)));
    runtime::WeightStore store(trial.graph);
    const kernels::MatrixLayout layout{.depth = 130, .columns = 131, .row_stride = 131};
    const auto packed_dtype = [&](Precision precision) {
      return cpu::packed_matrices(store, weights.clone(), layout, precision).operand().dtype;
    };
    on_each_instruction_set([&] {
      EXPECT_EQ(packed_dtype(Precision::as_saved), exact);
      EXPECT_EQ(packed_dtype(Precision::fp32), DType::float32);
      const Tensor wide = trial.engine(1, Precision::fp32).run(trial.inputs)[0];
      EXPECT_TRUE(agrees(trial.engine().run(trial.inputs)[0], wide, 0));
    });
    // One value is enough to rule both out: these are too fine, too small and too large for
    // float16.
    for (const float odd : {1.0001F, 0x1.004p-20F, 0x1.004p17F}) {
      weights.values<float>().back() = odd;
      EXPECT_EQ(packed_dtype(Precision::as_saved), DType::float32);
    }
  }
}

// Two states that swap and grow by a looked-up number: (a, b) -> (b + table[index], a).
Trial stateful() {
  Trial trial;
  const Wire a(trial.graph, trial.graph.add_state("a", floats({1}, {1})));
  const Wire b(trial.graph, trial.graph.add_state("b", floats({1}, {2})));
  const Wire index = trial.input(integers({1}, {0}));
  trial.output(concat({a * 1, b}, 0));
  trial.graph.set_origin(std::make_shared<Origin>(Origin{"layer", "table", "Embedding"}));
  const Wire found = emit(ops::Gather{}, {trial.constant(floats({1}, {10})), index});
  trial.graph.update_state(a.value(), (b + found).value());
  trial.graph.update_state(b.value(), a.value());
  return trial;
}

TEST(Engine, CarriesStatesUntilReset) {
  const Trial trial = stateful();
  Engine engine = trial.engine(1);
  EXPECT_TRUE(agrees(engine.run(trial.inputs)[0], floats({2}, {1, 2})));
  EXPECT_EQ(allocations_in([&] { engine.run(trial.inputs); }), 0);
  EXPECT_TRUE(agrees(engine.run(trial.inputs)[0], floats({2}, {11, 12})));
  engine.reset_states();
  EXPECT_TRUE(agrees(engine.run(trial.inputs)[0], floats({2}, {1, 2})));
}

TEST(Engine, AFailedRunNamesItsLayerAndLeavesTheStates) {
  const Trial trial = stateful();
  Engine engine = trial.engine(1);
  engine.run(trial.inputs);
  EXPECT_REFUSED(run(engine, integers({1}, {5})), "layer \"table\" (Embedding): ");
  EXPECT_TRUE(agrees(engine.run(trial.inputs)[0], floats({2}, {12, 1})));
}

TEST(Engine, RunsShapesThatDependOnData) {
  Trial trial;
  const Wire limit = trial.input(floats({}, {3}));
  const Wire range = emit(ops::Range{}, {limit.scalar(0), limit, limit.scalar(1)});
  const Wire folded = reshape(trial.input({12}) * 2, {cast(limit, DType::int64), -1});
  const Wire total = reduce(ops::Reduce::Kind::sum, range * range, {0});
  trial.output(emit(ops::Softmax{}, {emit(ops::Softmax{}, {total * trial.weight({12}, 0.1)})}));
  trial.output(folded);
  trial.output(range);
  Engine engine = trial.engine(1);
  for (const float size : {3.0F, 6.0F, 1.0F}) {
    trial.inputs[0] = floats({}, {size});
    const std::vector<Tensor> expected = evaluate(trial.graph, trial.inputs);
    const std::span<const Tensor> outputs = engine.run(trial.inputs);
    for (int index = 0; index < 3; ++index) EXPECT_TRUE(agrees(outputs[index], expected[index]));
  }
}

TEST(Engine, RefusesInputsThatDoNotSuit) {
  Trial trial;
  trial.output(free_rows(trial, 3) + 1);
  Engine engine = trial.engine(1);
  EXPECT_REFUSED(engine.run({}), "1 inputs but 0 were given");
  EXPECT_REFUSED(run(engine, integers({1, 3}, {1, 2, 3})), "\"x\" must be float32, not int64");
  EXPECT_REFUSED(run(engine, counting({2, 4})), "must have shape [rows, 3], not [2, 4]");
}

TEST(Engine, FlushesDenormalsInProductsOnly) {
  Trial trial;
  constexpr float least_normal = std::numeric_limits<float>::min();
  const Wire x = trial.input(filled(DType::float32, {100'000, 1}, least_normal));
  trial.output(matmul(x, trial.constant(floats({1, 1}, {0.5}))));
  trial.output(x * 0.5);
  Engine engine = trial.engine(3);
  const auto halves = engine.run(trial.inputs);
  EXPECT_EQ(std::ranges::count(halves[0].values<float>(), 0.0F), halves[0].size());
  EXPECT_EQ(std::ranges::count(halves[1].values<float>(), least_normal / 2), halves[1].size());
  volatile float mine = least_normal;
  EXPECT_NE(mine / 2, 0);
}

TEST(Engine, ADenormalEpsilonGuardsItsLogOrDivision) {
  constexpr float epsilon = 1e-40F;
  const auto expect_guarded = [](const std::function<Wire(Trial&, Wire)>& of_zeros,
                                 float expected) {
    Trial trial;
    const Wire y = of_zeros(trial, trial.input(Tensor(DType::float32, {20'000, 4})));
    trial.output(y);
    EXPECT_TRUE(agrees(trial.engine(3).run(trial.inputs)[0],
                       filled(DType::float32, y.shape().sizes(), expected)));
  };
  const auto log_of = [](Wire x) { return unary(UnaryFunction::log, x); };
  const auto dense = [](Trial& trial, Wire x) { return matmul(x, trial.weight({4, 4})); };
  expect_guarded([&](Trial&, Wire x) { return log_of(x + epsilon); }, std::log(epsilon));
  expect_guarded([&](Trial& trial, Wire x) { return log_of(dense(trial, x) + epsilon); },
                 std::log(epsilon));
  expect_guarded(
      [&](Trial& trial, Wire x) {
        return log_of(activate({Activation::Kind::clip, epsilon, 1}, dense(trial, x)));
      },
      std::log(epsilon));
  expect_guarded(
      [&](Trial&, Wire x) { return x / reduce(ops::Reduce::Kind::sum, x + epsilon, {1}, true); },
      0);
  expect_guarded([&](Trial&, Wire x) { return emit(ops::Normalize{{1}, epsilon}, {x}); }, 0);

  const auto fours = [](Trial& trial, float value) {
    return trial.constant(filled(DType::float32, {4, 4}, value));
  };
  expect_guarded([&](Trial& trial, Wire x) { return log_of(matmul(x + epsilon, fours(trial, 1))); },
                 std::log(4 * epsilon));
  expect_guarded([&](Trial& trial, Wire x) { return log_of(dense(trial, x) + (x + epsilon)); },
                 std::log(epsilon));
  expect_guarded(
      [&](Trial& trial, Wire x) {
        return log_of(dense(trial, x) +
                      trial.constant(filled(DType::float32, {20'000, 4}, epsilon)));
      },
      std::log(epsilon));
  expect_guarded(
      [&](Trial&, Wire x) { return log_of(unary(UnaryFunction::exp, x - 88) + epsilon); },
      std::log(std::exp(-88.0F) + epsilon));
}

TEST(Engine, ABiasDoesNotSwallowTheEpsilonAfterIt) {
  Trial trial;
  const Wire x = trial.input(floats({1, 1}, {2}));
  trial.output(
      unary(UnaryFunction::log, (matmul(x, trial.constant(floats({1, 1}, {-0.5}))) + 1) + 1e-10));
  EXPECT_TRUE(agrees(trial.engine(1).run(trial.inputs)[0], floats({1, 1}, {std::log(1e-10F)})));
}

TEST(Engine, ProfileNamesEachStepAndItsLayer) {
  Trial trial;
  const Wire x = trial.input({2, 3});
  trial.graph.set_origin(std::make_shared<Origin>(Origin{"layer", "hidden", "Dense"}));
  trial.output(matmul(x, trial.weight({3, 4})) + trial.weight({4}));
  const std::vector<runtime::StepTime> times = trial.engine(1).profile(trial.inputs);
  ASSERT_EQ(times.size(), 1);
  EXPECT_EQ(times[0].origin->name, "hidden");
  EXPECT_EQ(times[0].kernel, "dense + bias");
}

}  // namespace
}  // namespace netlift::test
