#include <cmath>

#include "compose/expression.h"
#include "model/loaded_model.h"
#include "support/error_kinds.h"
#include "support/scratch.h"
#include "tensor/elements.h"
#include "tensor/random.h"
#include "tools/train/values.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;

// Noisy copies of one random point for each class.
struct Clusters {
  Clusters(std::int64_t count, std::int64_t width, std::int64_t kinds)
      : points(random_tensor(DType::float32, {count, width}, 1, -0.1, 0.1)),
        classes(DType::int64, {count}) {
    const Tensor centres = random_tensor(DType::float32, {kinds, width}, 2);
    for (std::int64_t index = 0; index < points.size(); ++index) {
      const std::int64_t kind = classes.values<std::int64_t>()[index / width] =
          index / width % kinds;
      points.values<float>()[index] += centres.values<float>()[kind * width + index % width];
    }
  }

  Tensor points;
  Tensor classes;
};

TEST(Fit, LearnsClassesAndHoldsOutTheSameShareOfEach) {
  const Clusters data(200, 8, 4);
  Trainer trainer({8}, {{16, "relu"}, {4, "softmax"}}, {.optimizer = Adam{0.03}});
  std::vector<int> reported;
  const auto progress = [&](const FitProgress& now) {
    if (now.share == 1) reported.push_back(now.epoch);
  };
  const History history = trainer.fit(data.points, data.classes,
                                      {.epochs = 4, .validation_split = 0.2, .progress = progress});
  EXPECT_THAT(reported, ElementsAre(1, 2, 3, 4));
  EXPECT_LT(history.epochs[3].training.loss, history.epochs[0].training.loss / 2);
  EXPECT_EQ(history.epochs[3].validation.value_or(Metrics{}).accuracy, 1);
  std::array<int, 4> counts{};
  for (const std::int64_t example : history.held_out) ++counts.at(example % 4);
  EXPECT_THAT(counts, ElementsAre(10, 10, 10, 10));
  EXPECT_EQ(trainer.fit(data.points, data.classes, {.epochs = 1, .validation_split = 0.2}).held_out,
            history.held_out);
}

TEST(Fit, NeverLearnsFromHeldOutExamples) {
  Clusters data(30, 4, 3);
  const auto fitted = [&](History& history) {
    Trainer trainer({4}, {{3, "softmax"}}, {.standardize = true});
    history = trainer.fit(data.points, data.classes, {.epochs = 2, .validation_split = 0.3});
    return output_of(trainer.model(), counting({1, 4}));
  };
  History history;
  const Tensor before = fitted(history);
  ASSERT_EQ(history.held_out.size(), 9);
  for (const std::int64_t example : history.held_out) data.points.values<float>()[4 * example] = 99;
  EXPECT_TRUE(agrees(fitted(history), before, 0));
}

TEST(Fit, GivesTheSameBitsFromOneSeedOnAnyThreads) {
  const Clusters data(300, 150, 70);
  const auto fitted = [&](std::uint64_t seed, int threads) {
    Trainer trainer({150},
                    {{.outputs = 130, .activation = "gelu", .weight = {.regularizer = {0, 1e-4}}},
                     {70, "softmax"}},
                    {.seed = seed, .threads = threads});
    const History history =
        trainer.fit(data.points, data.classes, {.epochs = 1, .batch_size = 140});
    return flat_values(trainer.weights(), {static_cast<float>(history.epochs[0].training.loss)});
  };
  const Tensor first = fitted(5, 1);
  EXPECT_TRUE(agrees(fitted(5, 3), first, 0));
  EXPECT_FALSE(agrees(fitted(6, 1), first, 1e-3));
}

TEST(Fit, LearnsManyClassesFromSamplesOfThem) {
  const Clusters data(600, 16, 200);
  const Dense wide{.outputs = 200, .activation = "softmax", .sampled_softmax = SampledSoftmax{20}};
  Trainer trainer({16}, {wide}, {.optimizer = Adagrad{1}});
  trainer.fit(data.points, data.classes, {.epochs = 8});
  EXPECT_GT(trainer.evaluate(data.points, data.classes).accuracy, 0.95);
}

TEST(Fit, StandardizesFeaturesAndTargetsInsideTheModel) {
  // A year, a small share and a constant, and a price that follows from them.
  Tensor x = random_tensor(DType::float32, {64, 3}, 1);
  Tensor y(DType::float32, {64, 1});
  for (std::int64_t row = 0; row < 64; ++row) {
    float* const own = &x.values<float>()[3 * row];
    y.values<float>()[row] = 3e5F + 4e4F * own[0] - 2e4F * own[1];
    std::ranges::copy(std::array{2000 + 20 * own[0], own[1] / 1e4F, 0.1F}, own);
  }
  Trainer trainer({3}, {Dense{1}}, {.optimizer = Sgd{0.2}, .standardize = true});
  const Metrics start = trainer.step(x, y);
  EXPECT_GT(start.rms_error, 1e4);
  trainer.fit(x, y);
  EXPECT_LT(trainer.evaluate(x, y).rms_error, 1);
  EXPECT_TRUE(agrees(output_of(trainer.model(), x), y, 1e-5));
}

TEST(Fit, StopsWhenTheLossDiverges) {
  const Clusters data(64, 4, 4);
  const auto fit = [&](const char* last, const Tensor& targets, double rate, int epochs) {
    Trainer({4}, {{8, "relu"}, {4, last}}, {.optimizer = Sgd{rate}})
        .fit(data.points, targets, {.epochs = epochs, .batch_size = epochs == 1 ? 64 : 4});
  };
  EXPECT_REFUSED(fit("softmax", data.classes, 1e3, 5), "training diverged in epoch 1");
  EXPECT_REFUSED(fit("linear", data.points, 1e6, 5), "epoch 1: the loss is no longer finite");
  EXPECT_REFUSED(fit("linear", data.points, 1e29, 1), "try a lower learning rate");
  EXPECT_KIND(fit("linear", data.points, 1e6, 5), ErrorKind::bad_input);
}

TEST(Fit, RefusesExamplesThatItCannotLearnFrom) {
  Trainer trainer({2}, {{3, "softmax"}});
  const Tensor x = counting({2, 2});
  const Tensor y = integers({2}, {0, 1});
  EXPECT_REFUSED(trainer.fit(counting({2, 3}), y), "the first layer takes [-1, 2]");
  EXPECT_REFUSED(trainer.fit(counting({0, 2}), y), "no examples");
  EXPECT_REFUSED(trainer.fit(x, integers({3}, {0, 1, 2})), "must be [2, 3], or [2] classes");
  EXPECT_REFUSED(trainer.fit(x, integers({2}, {0, 3})), "example 1 has the class 3");
  EXPECT_REFUSED(trainer.fit(x, floats({2}, {0.5, 1})), "example 0 has the class 0.5");
  EXPECT_REFUSED(trainer.fit(x, floats({2, 3}, {1, 0, 0, 1, 1, 0})), "example 1 add up to 2");
  EXPECT_REFUSED(trainer.fit(floats({2, 2}, {0, 0, NAN, 0}), y), "example 1 has a feature of nan");
  EXPECT_REFUSED(trainer.fit(x, y, {.batch_size = 0}), "batch size");
  EXPECT_REFUSED(trainer.fit(x, y, {.validation_split = 1}), "validation split");
  EXPECT_REFUSED(Trainer({2}, {{1, "sigmoid"}}).fit(x, integers({2}, {1, 2})), "from 0 to 1");
}

TEST(Head, ReplacesTheLastLayerAndIsSavedWithTheFrozenPart) {
  const Model base = Model::load(NETLIFT_DEMO "/digits.keras");
  const Tensor pictures = random_tensor(DType::float32, {6, 8, 8, 1}, 1, 0, 255);
  const Tensor classes = integers({6}, {0, 1, 1, 0, 0, 1});
  Trainer trainer(base, "", {{2, "softmax"}}, {.standardize = true, .labels = {"no", "\"yes\""}});
  EXPECT_EQ(trainer.frozen().outputs()[0].name, "flatten");
  trainer.fit(trainer.features(pictures), classes, {.epochs = 40});

  const Scratch scratch;
  convert(trainer.model(), scratch / "head.onnx");
  const Model saved = Model::load(scratch / "head.onnx");
  EXPECT_EQ(saved.metadata().at("netlift.labels"), R"(["no","\"yes\""])");
  const Tensor scores = output_of(saved, pictures);
  double loss = 0;
  for (std::int64_t row = 0; row < 6; ++row) {
    loss -= std::log(scores.values<float>()[2 * row + integers_of(classes)[row]]) / 6;
  }
  EXPECT_LT(loss, 0.1);
  EXPECT_NEAR(trainer.evaluate(pictures, classes).loss, loss, 1e-5);
}

TEST(Head, GoesOnAnyTensorAndKeepsOnlyTheLayersBeforeIt) {
  const Model base = Model::load(NETLIFT_DEMO "/digits.keras");
  Trainer trainer(base, "conv1", {{.outputs = 3, .axis = -1}});
  const Tensor pictures = base.random_input("picture", 0, 2);
  const Model cut = Model::load(NETLIFT_DEMO "/digits.keras", {.outputs = {"conv1"}});
  EXPECT_TRUE(agrees(trainer.features(pictures).values, output_of(cut, pictures)));

  const Model model = trainer.model();
  std::vector<std::string> names;
  for (const Layer& layer : model.layers()) names.push_back(layer.name);
  EXPECT_THAT(names, ElementsAre("picture", "rescale", "conv1", "dense"));
  EXPECT_EQ(model.parameters(), 9 * 16 + 17 * 3);
  EXPECT_EQ(output_of(model, pictures).shape(), (Sizes{2, 8, 8, 3}));
  EXPECT_EQ(Trainer(model, "dense", {Dense{2}}).model().outputs()[0].name, "dense_1");
  EXPECT_REFUSED(Trainer(base, "conv3", {Dense{2}}), "digits.keras: there is no tensor named");
}

TEST(Head, GoesOnTheOutputOfAModelThatHasNoHead) {
  const Model backbone = Model::load(NETLIFT_DEMO "/digits.keras", {.outputs = {"flatten"}});
  EXPECT_EQ(Trainer(backbone, "", {Dense{2}}).frozen().outputs()[0].name, "flatten");
  const Model tagger = Trainer(backbone, "pool", {{3, "softmax", "tags", -1}}).model();
  EXPECT_EQ(Trainer(tagger, "", {Dense{2}}).frozen().outputs()[0].name, "pool");
  const Model two = Model::load(NETLIFT_DEMO "/digits.keras", {.outputs = {"conv1", "pool"}});
  EXPECT_REFUSED(Trainer(two, "", {Dense{2}}), "name the tensor");
}

TEST(Head, GoesAfterASqueezeAndExciteBlockThatEndsABackbone) {
  Network network;
  Graph& graph = network.graph;
  const std::vector<Wire> maps{
      Wire(graph, graph.add_input("maps", DType::float32, {Dim::symbol("batch"), 4, 4, 3}))};
  const std::vector<Wire> gate{maps[0].constant(random_tensor(DType::float32, {3, 3}, 1))};
  graph.add_output(
      "excited",
      expression("x0 * sigmoid(mean(x0, axis=(1, 2), keepdims=True) @ w0)", maps, gate).value());
  const Model backbone = ModelAccess::model_of("backbone", std::move(network));
  EXPECT_EQ(Trainer(backbone, "", {Dense{2}}).frozen().outputs()[0].name, "excited");
}

TEST(Head, RefusesATensorThatCarriesState) {
  const Model stream = Model::load(NETLIFT_FIXTURES "/keras-stateful/k3-stream/model.keras");
  EXPECT_REFUSED(Trainer(stream, stream.outputs()[0].name, {Dense{2}}), "depends on the state");
}

}  // namespace
}  // namespace netlift::test
