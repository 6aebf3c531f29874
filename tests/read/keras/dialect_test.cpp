#include "base/fail.h"
#include "files.h"
#include "ops/unsupported.h"

// What a release or a backend computes is tested by the fixtures that it saved. These tests are of
// how netlift learns which one it was.

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Dialect : public ::testing::Test {
 protected:
  // A Keras 3 Sequential without weights, as `to_json` and `save_weights` write it: with no
  // version.
  Network keras3(const std::string& input_settings, std::vector<std::string> layers,
                 LoadOptions options = {}) {
    layers.insert(layers.begin(),
                  layer("InputLayer", "x", R"("batch_shape": [null, 2, 2])" + input_settings));
    options.weights = scratch_ / "model.weights.h5";
    write_weights_h5(options.weights, {{"vars/0", counting({1})}});
    return read_json(sequential("model", layers), options);
  }

  Network keras1_convolution(const std::string& kernel_name, LoadOptions options = {}) {
    options.weights = scratch_ / "weights.h5";
    write_legacy_h5(options.weights, {{"conv", {{kernel_name, floats({2, 1, 1, 1}, {1, 10})}}}});
    const std::string convolution = layer(
        "Convolution1D", "conv",
        R"("batch_input_shape": [null, 2, 1], "nb_filter": 1, "filter_length": 2, "bias": false)");
    return read_json(sequential("model", {convolution}), options);
  }

  Scratch scratch_;
};

TEST_F(Dialect, AVersionIsAskedForOnlyWhereTheAnswerDependsOnIt) {
  const std::string sparsemax = layer("Activation", "a", R"("activation": "sparsemax")");
  const std::string recent = R"(, "ragged": false, "optional": false)";
  EXPECT_THAT(
      ops::blockers(keras3(recent, {layer("Activation", "a", R"("activation": "relu")")}).graph),
      IsEmpty());
  EXPECT_THAT(ops::blockers(keras3(recent, {sparsemax}).graph),
              ElementsAre(HasSubstr("options.keras_version = 3.16")));

  const Tensor x = floats({1, 2, 2}, {0.5, 0.25, 3, 0});
  const Tensor before = floats({1, 2, 2}, {0.375, 0.125, 1, 0});
  EXPECT_TRUE(agrees(answer(keras3(recent, {sparsemax}, {.keras_version = "3.16"}), x),
                     floats({1, 2, 2}, {0.625, 0.375, 1, 0})));
  EXPECT_TRUE(agrees(answer(keras3(recent, {sparsemax}, {.keras_version = "3.15.1"}), x), before));
  // An input without "optional" is from before 3.13.
  EXPECT_TRUE(agrees(answer(keras3("", {sparsemax}), x), before));
}

TEST_F(Dialect, AMaskThatDependsOnTheReleaseBlocksOnlyWhatReadsIt) {
  const std::string recent = R"(, "ragged": false, "optional": false)";
  std::vector layers{layer("Masking", "masking"),
                     layer("TimeDistributed", "each", R"("layer": )" + layer("ReLU", "relu"))};
  EXPECT_THAT(ops::blockers(keras3(recent, layers).graph), IsEmpty());
  layers.push_back(layer("GlobalAveragePooling1D", "mean"));
  EXPECT_THAT(ops::blockers(keras3(recent, layers).graph),
              ElementsAre(HasSubstr("options.keras_version")));
}

TEST_F(Dialect, Keras1sBackendComesFromItsWeightsNamesOrTheUser) {
  const auto result = [](const Network& network) {
    return answer(network, floats({1, 2, 1}, {1, 2})).values<float>()[0];
  };
  EXPECT_EQ(result(keras1_convolution("conv_W:0")), 21);
  EXPECT_EQ(result(keras1_convolution("conv_W")), 12);
  EXPECT_THAT(ops::blockers(keras1_convolution("param_0").graph),
              ElementsAre(HasSubstr("options.keras_backend: tensorflow or theano")));
  EXPECT_EQ(result(keras1_convolution("param_0", {.keras_backend = "theano"})), 12);
  EXPECT_EQ(result(keras1_convolution("conv_W", {.keras_backend = "tensorflow"})), 21);
}

TEST_F(Dialect, AChannelsFirstBiasLandsOnTheWidthOnlyWhereKerasPutItThere) {
  const auto convolution = [&](const std::string& version, const std::string& backend) {
    const std::string weights = scratch_ / "model.weights.h5";
    write_weights_h5(weights, {{"layers/conv1d/vars/0", floats({1, 1, 2}, {0, 0})},
                               {"layers/conv1d/vars/1", floats({2}, {1, 2})}});
    const std::string settings =
        R"("filters": 2, "kernel_size": 1, "data_format": "channels_first")";
    return read_json(
        sequential("model", {input("x", "[null, 1, 2]"), layer("Conv1D", "a", settings)}),
        {.weights = weights, .keras_version = version, .keras_backend = backend});
  };
  const Tensor x = counting({1, 1, 2});
  const Tensor by_channel = floats({1, 2, 2}, {1, 1, 2, 2});
  EXPECT_TRUE(
      agrees(answer(convolution("3.15", "tensorflow"), x), floats({1, 2, 2}, {1, 2, 1, 2})));
  EXPECT_TRUE(agrees(answer(convolution("3.15", "jax"), x), by_channel));
  EXPECT_TRUE(agrees(answer(convolution("3.6", ""), x), by_channel));
  EXPECT_TRUE(agrees(answer(convolution("3.16", ""), x), by_channel));
  EXPECT_THAT(ops::blockers(convolution("3.7", "").graph),
              ElementsAre(HasSubstr("options.keras_backend")));
}

TEST_F(Dialect, AKeras2FileWithNoVersionMayShowThatItIsFromTfKeras) {
  const auto blockers = [&](const std::string& input_settings) {
    const std::string weights = scratch_ / "weights.h5";
    write_legacy_h5(weights, {{"a", {}}});
    const std::string model = sequential(
        "model",
        {layer("InputLayer", "x", R"("batch_input_shape": [null, 2, 2, 1])" + input_settings),
         layer("UpSampling2D", "a", R"("interpolation": "bilinear")")});
    return ops::blockers(read_json(model, {.weights = weights}).graph);
  };
  EXPECT_THAT(blockers(R"(, "ragged": false)"), IsEmpty());
  EXPECT_THAT(blockers(""), ElementsAre(HasSubstr("options.keras_version = tf-2.15")));
}

TEST_F(Dialect, AnArchitectureAloneNeedsNoOption) {
  const std::string model = sequential(
      "model", {layer("InputLayer", "x", R"("batch_shape": [null, 2], "optional": false)"),
                layer("Activation", "a", R"("activation": "sparsemax")")});
  EXPECT_THAT(ops::blockers(read_json(model).graph), IsEmpty());
}

TEST_F(Dialect, OptionsThatNameNoKerasAreRefused) {
  EXPECT_REFUSED(keras3("", {}, {.keras_backend = "tf"}), "must be tensorflow, theano");
  EXPECT_REFUSED(keras3("", {}, {.keras_version = "latest"}), "must be a release such as 3.15");
  EXPECT_REFUSED(keras3("", {}, {.keras_version = "4.0"}), "knows Keras 1, 2 and 3");
}

TEST_F(Dialect, AClassOlderThanKerassOwnIsCustom) {
  const auto blockers = [](const std::string& settings, const std::string& version) {
    const std::string model =
        sequential("model", {input("x", "[null, 2]"),
                             layer("LayerNormalization", "a", R"("trainable": true)" + settings)});
    return ops::blockers(read_json(model, {.keras_version = version}).graph);
  };
  EXPECT_THAT(blockers(R"(, "axis": [1])", "2.9"), IsEmpty());
  EXPECT_THAT(blockers(R"(, "axis": [1])", "2.1.6"), ElementsAre(HasSubstr("a custom class")));
  EXPECT_THAT(blockers("", "2.9"), ElementsAre(HasSubstr("a custom class")));
}

}  // namespace
}  // namespace netlift::test
