#include <cmath>
#include <numeric>

#include "support/error_kinds.h"
#include "support/instruction_sets.h"
#include "support/scratch.h"
#include "tensor/random.h"
#include "tools/train/sampling.h"
#include "tools/train/values.h"

namespace netlift::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::Le;

Tensor noise(const Sizes& shape, std::uint64_t seed = 1) {
  return random_tensor(DType::float32, shape, seed);
}

std::vector<float> elements_of(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

void expect_finite_differences(std::vector<Dense> layers, const Tensor& x, const Tensor& y) {
  const Sizes shape(x.shape().begin() + 1, x.shape().end());
  Trainer trainer(shape, layers, {.threads = 1});
  // The layers share these tensors, so a change to one shows in the next trainer.
  const std::vector<DenseValues> values = trainer.weights();
  for (std::size_t index = 0; index < layers.size(); ++index) {
    layers[index].weight.initializer = values[index].weight;
    layers[index].bias.initializer = values[index].bias;
  }
  constexpr float nudge = 2e-3F;
  std::vector<float> slopes;
  for (const auto& [weight, bias] : values) {
    for (Tensor part : {weight, bias}) {
      for (float& value : part ? part.values<float>() : std::span<float>()) {
        const float kept = value;
        const auto loss_at = [&](float offset) {
          value = kept + offset;
          return Trainer(shape, layers, {.threads = 1}).evaluate(x, y).loss;
        };
        slopes.push_back((loss_at(nudge) - loss_at(-nudge)) / (2 * nudge));
        value = kept;
      }
    }
  }
  EXPECT_TRUE(agrees(flat_values(trainer.gradients(x, y)), flat_values({}, slopes), 1e-3));
}

TEST(Gradients, MatchFiniteDifferencesForEachActivation) {
  for (const char* activation : {"linear", "relu", "relu6", "leaky_relu", "elu", "selu", "gelu",
                                 "silu", "sigmoid", "tanh", "softplus", "softsign", "softmax"}) {
    SCOPED_TRACE(activation);
    expect_finite_differences({{4, activation}, {3, activation}, {2}}, noise({3, 3}),
                              noise({3, 2}));
  }
}

TEST(Gradients, MatchFiniteDifferencesForEachLoss) {
  const Tensor x = noise({2, 3});
  expect_finite_differences({{4, "tanh"}, {3, "softmax"}}, x, integers({2}, {2, 0}));
  expect_finite_differences({{2, "softmax"}}, x, floats({2, 2}, {0.25, 0.75, 1, 0}));
  expect_finite_differences({{2, "sigmoid"}}, x, floats({2, 2}, {0.25, 1, 1, 0}));
}

TEST(Gradients, MatchFiniteDifferencesWithEveryOption) {
  const ParameterOptions regularized{.regularizer = {0.01, 0.02}, .clip = Clip{-0.3, 0.25}};
  expect_finite_differences(
      {{.outputs = 5, .activation = "tanh", .axis = -1, .transposed = true, .weight = regularized},
       {.outputs = 3, .activation = "gelu", .axis = 2, .max_elements = 20, .bias = regularized},
       {.outputs = 2, .has_bias = false}},
      noise({2, 2, 2, 3}), noise({2, 2}));
}

TEST(Products, TakeEitherOperandTransposedAtEveryEdge) {
  on_each_instruction_set([] {
    train::Workspace workspace(3);
    for (const auto& [rows, depth, columns] : std::vector<std::array<std::int64_t, 3>>{
             {1, 1, 1}, {1, 5, 16}, {7, 1, 33}, {17, 19, 15}, {5, 530, 49}, {260, 16, 32}}) {
      const Tensor a = noise({rows * depth}, 1);
      const Tensor b = noise({depth * columns}, 2);
      for (const int transposed : {0, 1, 2, 3}) {
        const train::Matrix left{a.values<float>().data(), rows, depth, transposed % 2 == 1};
        const train::Matrix right{b.values<float>().data(), depth, columns, transposed >= 2};
        const auto at = [](const train::Matrix& m, std::int64_t row, std::int64_t column) {
          return m.data[m.is_transposed ? column * m.rows + row : row * m.columns + column];
        };
        std::vector<float> expected(rows * columns);
        for (std::int64_t index = 0; index < rows * columns; ++index) {
          double sum = 0;
          for (std::int64_t k = 0; k < depth; ++k) {
            sum += double{at(left, index / columns, k)} * at(right, k, index % columns);
          }
          expected[index] = sum;
        }
        Tensor result(DType::float32, {rows * columns});
        workspace.multiply(left, right, result.values<float>().data());
        EXPECT_TRUE(agrees(result, flat_values({}, expected), 1e-5)) << rows << " " << transposed;
      }
    }
  });
}

TEST(DenseLayer, FlattensFromItsAxisAndKeepsTheEarlierOnes) {
  const Dense sum{.outputs = 1, .axis = 2, .weight = {1.0}, .bias = {0.5}};
  const Model model = Trainer({free_size, 2, 2}, {sum}).model();
  EXPECT_EQ(model.outputs()[0].shape, (Sizes{free_size, free_size, 1}));
  EXPECT_TRUE(agrees(output_of(model, counting({1, 2, 2, 2})), floats({1, 2, 1}, {6.5, 22.5})));
}

TEST(DenseLayer, StartsUniformWithinTheRootOfTheNumeratorOverItsInputs) {
  for (const double numerator : {1.0, 6.0}) {
    const ParameterOptions options{ScaledUniform{numerator}};
    const Dense dense =
        numerator == 1 ? Dense{500} : Dense{.outputs = 500, .weight = options, .bias = options};
    const auto [weight, bias] = Trainer({5, 5}, {dense}).weights()[0];
    const double bound = std::sqrt(numerator / 25);
    for (const Tensor& values : {weight, bias}) {
      EXPECT_NEAR(std::ranges::max(values.values<float>()), 0.99 * bound, 0.01 * bound);
      EXPECT_NEAR(std::ranges::min(values.values<float>()), -0.99 * bound, 0.01 * bound);
    }
  }
}

TEST(DenseLayer, DrawsOtherInitializersFromItsSeed) {
  const std::vector<Dense> layers{
      {.outputs = 100, .weight = {Normal{3, 2}}, .bias = {Uniform{5, 6}}}};
  const std::vector<DenseValues> drawn = Trainer({100}, layers).weights();
  const std::vector<float> weight = elements_of(drawn[0].weight);
  EXPECT_NEAR(std::accumulate(weight.begin(), weight.end(), 0.0) / 1e4, 3, 0.1);
  EXPECT_NEAR(std::inner_product(weight.begin(), weight.end(), weight.begin(), 0.0) / 1e4, 13, 0.5);
  EXPECT_THAT(elements_of(drawn[0].bias), Each(AllOf(Ge(5), Le(6))));
  EXPECT_EQ(weight, elements_of(Trainer({100}, layers).weights()[0].weight));
  EXPECT_NE(weight, elements_of(Trainer({100}, layers, {.seed = 1}).weights()[0].weight));
}

TEST(DenseLayer, ClipsACopyAndGivesNoGradientOutsideTheRange) {
  const Dense dense{.outputs = 1,
                    .weight = {.initializer = floats({1, 3}, {-3, 0.5, 3}), .clip = Clip{-1, 2}},
                    .bias = {.initializer = 7.0, .clip = Clip{.maximum = 4}}};
  Trainer trainer({3}, {dense}, {.optimizer = Sgd{0.01}});
  const Tensor x = floats({1, 3}, {1, 10, 100});
  EXPECT_TRUE(agrees(output_of(trainer.model(), x), floats({1, 1}, {208})));
  EXPECT_EQ(trainer.step(x, floats({1}, {207})).loss, 1);
  EXPECT_TRUE(agrees(flat_values(trainer.weights()), floats({4}, {-3, 0.3, 3, 7})));
  EXPECT_EQ(trainer.model().layers()[0].weights[1].values().values<float>()[0], 7);
}

TEST(DenseLayer, HasAnOptimizerOfItsOwnForWeightAndBias) {
  const Dense dense{.outputs = 1, .weight = {1.0, Sgd{0.25}}, .bias = {0.0}};
  Trainer trainer({1}, {dense}, {.optimizer = Adam{0.125}});
  trainer.step(floats({1, 1}, {1}), floats({1}, {0}));
  // Both gradients are 2, and Adam's first step is its learning rate.
  EXPECT_TRUE(agrees(flat_values(trainer.weights()), floats({2}, {0.5, -0.125}), 1e-5));
}

std::vector<Sizes> weight_shapes(const Model& model) {
  std::vector<Sizes> shapes;
  for (const Layer& layer : model.layers()) {
    for (const Weight& weight : layer.weights) shapes.push_back(weight.shape());
  }
  return shapes;
}

TEST(DenseLayer, SplitsAlongItsOutputsAndTheLastPieceTakesTheRest) {
  Dense dense{.outputs = 7, .max_elements = 15, .has_bias = false};
  const Model model = Trainer({4}, {dense}).model();
  EXPECT_THAT(weight_shapes(model), ElementsAre(Sizes{3, 4}, Sizes{3, 4}, Sizes{1, 4}));
  const Scratch scratch;
  convert(model, scratch / "split.onnx");
  EXPECT_THAT(weight_shapes(Model::load(scratch / "split.onnx")),
              ElementsAre(Sizes{4, 3}, Sizes{4, 3}, Sizes{4, 1}));
  dense.transposed = dense.has_bias = true;
  dense.max_elements = 23;
  EXPECT_THAT(weight_shapes(Trainer({4}, {dense}).model()),
              ElementsAre(Sizes{4, 5}, Sizes{5}, Sizes{4, 2}, Sizes{2}));
}

TEST(DenseLayer, LearnsAndServesTheSameWhetherSplitTransposedOrPlain) {
  const Tensor x = noise({40, 3, 6});
  const Tensor y = random_tensor(DType::int64, {40, 3}, 2, 0, 5);
  const auto served = [&](bool transposed, std::optional<std::int64_t> cap) {
    Trainer trainer({3, 6},
                    {{19, "relu", "", 2, transposed, cap}, {5, "softmax", "", 2, transposed, cap}});
    trainer.fit(x, y, {.epochs = 3});
    return Session(trainer.model(), {.reference = cap.has_value()}).run(x)[0];
  };
  const Tensor plain = served(false, {});
  EXPECT_TRUE(agrees(served(true, {}), plain));
  EXPECT_TRUE(agrees(served(false, 40), plain));
  EXPECT_TRUE(agrees(served(true, 19), plain));
}

TEST(DenseLayer, ServesPackedFloat16AndStillTrainsInFloat32) {
  const Trainer trainer({40}, {{.outputs = 30, .has_bias = false}});
  const Tensor weight = trainer.weights()[0].weight;
  const Dense rounded{.outputs = 30, .has_bias = false, .weight = {weight.cast(DType::float16)}};
  const Tensor x = noise({3, 40});
  const Tensor served = output_of(trainer.model(Precision::fp16), x);
  EXPECT_TRUE(agrees(served, output_of(Trainer({40}, {rounded}).model(), x)));
  EXPECT_FALSE(agrees(served, output_of(trainer.model(), x)));
}

TEST(DenseLayer, RefusesInvalidOptions) {
  const auto make = [](const Dense& dense) { Trainer({2, 4}, {dense}); };
  EXPECT_REFUSED(make({0}), "layer \"dense\": it needs at least one output");
  EXPECT_REFUSED(make({3, "rellu"}), "\"relu\"");
  EXPECT_REFUSED(make({1, "softmax"}), "use a sigmoid");
  EXPECT_REFUSED(make({3, "relu", "input"}), "is taken");
  EXPECT_REFUSED(make({.outputs = 3, .axis = 0}), "is the batch");
  EXPECT_REFUSED(make({.outputs = 3, .axis = 3}), "axis");
  EXPECT_REFUSED(make({.outputs = 3, .max_elements = 7}), "below its 8 inputs");
  EXPECT_REFUSED(make({.outputs = 5000, .max_elements = 8}), "more than 4096 pieces");
  EXPECT_REFUSED(make({std::int64_t{1} << 62}), "more than the limit");
  EXPECT_KIND(make({std::int64_t{1} << 62}), ErrorKind::limit);
  EXPECT_REFUSED(make({.outputs = 3, .weight = {.clip = Clip{}}}), "a minimum, a maximum or both");
  EXPECT_REFUSED(make({.outputs = 3, .bias = {.clip = Clip{1, 1}}}),
                 "its bias: the clip's minimum");
  EXPECT_REFUSED(make({.outputs = 3, .weight = {noise({8, 3})}}), "stored as [3, 8]");
  EXPECT_REFUSED(make({.outputs = 3, .weight = {std::nan("")}}), "gives nan");
  EXPECT_REFUSED(make({.outputs = 3, .weight = {.optimizer = Sgd{-1}}}), "learning rate");
  EXPECT_REFUSED(make({.outputs = 3, .weight = {.regularizer = {-1}}}), "l1");
  EXPECT_REFUSED(make({.outputs = 3, .sampled_softmax = SampledSoftmax{2}}), "softmax activation");
  EXPECT_REFUSED(
      make({.outputs = 3, .activation = "softmax", .sampled_softmax = SampledSoftmax{3}}),
      "from 1 to 2 samples");
  EXPECT_REFUSED(Trainer({free_size}, {Dense{3}}), "free");
  EXPECT_REFUSED(Trainer({4}, {Dense{3}}, {.loss = Loss::cross_entropy}), "softmax or sigmoid");
  EXPECT_REFUSED(Trainer({4}, {Dense{3}}, {.labels = {"a"}}), "there are 1 labels");
}

TEST(Sampling, ChangesOnlyTheRowsOfTheTrueAndSampledClasses) {
  const Dense wide{.outputs = 500,
                   .activation = "softmax",
                   .weight = {.regularizer = {.l2 = 0.1}},
                   .sampled_softmax = SampledSoftmax{6}};
  Trainer trainer({3}, {wide});
  // In the second step the first step's rows have momentum, and must still not change.
  for (const std::int64_t target : {17, 400}) {
    const std::vector<float> before = elements_of(trainer.weights()[0].weight);
    EXPECT_FALSE(trainer.step(noise({1, 3}), integers({1}, {target})).accuracy);
    const std::vector<float> after = elements_of(trainer.weights()[0].weight);
    EXPECT_NE(before[3 * target], after[3 * target]);
    EXPECT_EQ(std::inner_product(before.begin(), before.end(), after.begin(), 0, std::plus(),
                                 std::not_equal_to()),
              3 * 7);
  }
}

TEST(Sampling, DrawsEachClassAsOftenAsItExpectsTo) {
  using Distribution = SampledSoftmax::Distribution;
  for (const Distribution distribution : {Distribution::uniform, Distribution::log_uniform}) {
    train::Sampler sampler({1, distribution}, 6, 0);
    std::array<double, 6> shares{};
    for (int round = 0; round < 10'000; ++round) shares.at(sampler.draw().classes.at(0)) += 1e-4;
    for (int index = 0; index < 6; ++index) {
      EXPECT_NEAR(shares[index], sampler.expected_count(index, 1), 0.015);
    }
  }
}

}  // namespace
}  // namespace netlift::test
