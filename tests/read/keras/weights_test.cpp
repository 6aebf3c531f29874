#include "base/fail.h"
#include "files.h"
#include "ops/unsupported.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string one_value = input("x", "[null, 1]");

Tensor one(float value) { return floats({1, 1}, {value}); }

class Weights : public ::testing::Test {
 protected:
  Network read(const std::vector<std::string>& layers, LoadOptions options = {}) {
    options.weights = path;
    return read_json(sequential("model", layers), options);
  }

  Scratch scratch;
  std::string path = scratch / "weights";
};

TEST_F(Weights, LegacyH5ArraysBindByPositionAndKeepTheirNames) {
  write_legacy_h5(
      path, {{"b", {{"b/kernel:0", one(2)}}}, {"empty", {}}, {"a", {{"a/kernel:0", one(3)}}}});
  const Network network = read({one_value, dense("a", 1), dense("b", 1)}, {.outputs = {"a"}});
  EXPECT_TRUE(agrees(answer(network, one(1)), one(2)));
  EXPECT_EQ(network.layers[1].weights[0].name, "b/kernel:0");
}

TEST_F(Weights, LegacyH5ArraysThatDoNotFitAreRefused) {
  write_legacy_h5(path,
                  {{"a", {{"kernel", counting({1, 2})}}}, {"b", {{"kernel", counting({2, 1})}}}});
  EXPECT_REFUSED(
      read({one_value, dense("a", 3), dense("b", 1)}),
      R"(layer "a" (Dense) needs its kernel to be [1, 3] but the array "kernel" is [1, 2])");
  EXPECT_REFUSED(
      read({one_value, layer("Dense", "a", R"("units": 2)"), dense("b", 1)}),
      R"(layer "a" (Dense) needs 2 arrays ([1, 2], [2]) but the weights have 1 ([1, 2]))");
  EXPECT_REFUSED(read({one_value, dense("a", 2)}), R"(those of "b" are left over)");
  EXPECT_REFUSED(read({one_value, dense("a", 2), dense("b", 1), dense("c", 1)}),
                 R"(none for layer "c")");
}

TEST_F(Weights, WeightsH5ArraysThatDoNotFitAreRefused) {
  write_weights_h5(path, {{"layers/dense/vars/0", one(2)}, {"layers/dense_1/vars/0", one(3)}});
  EXPECT_EQ(read({one_value, dense("a", 1), dense("b", 1)}).layers[2].weights[0].name, "kernel");
  EXPECT_REFUSED(read({one_value, dense("a", 1), dense("b", 4)}),
                 R"(layer "b" (Dense) needs its kernel to be [1, 4])");
  EXPECT_REFUSED(read({one_value, dense("a", 1)}),
                 R"(under "layers/dense_1", and the model has no layer)");
  EXPECT_REFUSED(read({one_value, dense("a", 1), dense("b", 1), dense("c", 1)}),
                 R"(layer "c" (Dense) needs 1 array)");
}

TEST_F(Weights, ALayerThatModelsShareIsStoredAndCountedOnce) {
  write_weights_h5(path, {{"layers/sequential/layers/dense/vars/0", one(3)}});

  const Network network =
      read({one_value, sequential("first", {dense("a", 1)}),
            sequential("second", {dense("a", 1, R"("shared_object_id": 1)")}), dense("a", 1)});
  EXPECT_TRUE(agrees(answer(network, one(1)), one(27)));
  EXPECT_EQ(count_parameters(network), 1);
}

TEST_F(Weights, ALayerThatAWrapperSharesIsStoredAndCountedOnce) {
  const std::string shared = dense("a", 1, R"("shared_object_id": 1)");
  const auto each = [&](const std::string& name) {
    return layer("TimeDistributed", name, R"("layer": )" + shared);
  };
  // Keras 2 does not count the repeat as it numbers the Dense layers.
  write_weights_h5(
      path, {{"layers/time_distributed/layer/vars/0", one(3)}, {"layers/dense/vars/0", one(2)}});
  const Network network =
      read({input("x", "[null, 1, 1]"), each("first"), each("second"), shared, dense("b", 1)});
  EXPECT_TRUE(agrees(answer(network, floats({1, 1, 1}, {1})), floats({1, 1, 1}, {54})));
  EXPECT_EQ(count_parameters(network), 2);
}

TEST_F(Weights, Keras213NumbersASharedLayerThatItStoredElsewhere) {
  write_weights_h5(path, {{"layers/sequential/layers/dense/vars/0", one(3)},
                          {"layers/dense_2/vars/0", one(2)},
                          {"layers/step_2/vars/0", one(1)}});
  const Network network =
      read({one_value, sequential("first", {dense("a", 1)}),
            dense("a", 1, R"("shared_object_id": 1)"), dense("b", 1), layer("Step_2", "c")},
           {.replacements = {{"c", "x + w"}}});
  EXPECT_TRUE(agrees(answer(network, one(1)), one(19)));
}

TEST_F(Weights, ACustomLayerInANestedModelGetsTheArraysNamedAfterIt) {
  write_legacy_h5(
      path,
      {{"block", {{"a/kernel:0", one(2)}, {"mine/shift:0", one(5)}, {"b/kernel:0", one(3)}}}});
  const std::vector layers{
      one_value, sequential("block", {dense("a", 1), layer("Mine", "mine"), dense("b", 1)})};
  EXPECT_EQ(count_parameters(read(layers)), 3);
  EXPECT_TRUE(
      agrees(answer(read(layers, {.replacements = {{"block/mine", "x + w"}}}), one(1)), one(21)));
}

TEST_F(Weights, ANestedModelWhoseArraysCannotBeToldApartIsBlocked) {
  write_legacy_h5(path, {{"block", {{"shift:0", one(5)}, {"a/kernel:0", one(2)}}}});
  const Network network =
      read({one_value, sequential("block", {layer("Mine", "mine"), dense("a", 1)})});
  EXPECT_EQ(count_parameters(network), 2);
  EXPECT_THAT(ops::blockers(network.graph), ElementsAre(HasSubstr("cannot be told apart")));
}

// tf_keras converts each gate's kernel k to k.T.reshape(k.shape, order="F"), transposes each
// recurrent kernel, and adds the two halves of the bias.
TEST_F(Weights, CudnnsLayoutMeansWhatKerasConvertsItTo) {
  const auto scaled = [](const Sizes& shape, std::vector<float> values) {
    for (float& value : values) value /= 40;
    return floats(shape, values);
  };
  const auto ramp = [&](const Sizes& shape) {
    const Tensor all = counting(shape);
    return scaled(shape, {all.values<float>().begin(), all.values<float>().end()});
  };
  const auto run = [&](const std::string& type, const Tensor& kernel, const Tensor& recurrent,
                       const Tensor& bias) {
    write_legacy_h5(path, {{"a", {{"kernel", kernel}, {"recurrent", recurrent}, {"bias", bias}}}});
    return answer(read({input("x", "[null, 2, 3]"), layer(type, "a", R"("units": 2)")}),
                  ramp({1, 2, 3}));
  };
  const Tensor expected =
      run("LSTM", scaled({3, 8}, {0, 9,  2, 11, 4, 13, 6,  15, 1,  16, 3,  18,
                                  5, 20, 7, 22, 8, 17, 10, 19, 12, 21, 14, 23}),
          scaled({2, 8}, {0, 8, 2, 10, 4, 12, 6, 14, 1, 9, 3, 11, 5, 13, 7, 15}),
          scaled({8}, {8, 10, 12, 14, 16, 18, 20, 22}));
  EXPECT_TRUE(agrees(run("CuDNNLSTM", ramp({3, 8}), ramp({2, 8}), ramp({16})), expected));
  EXPECT_TRUE(agrees(run("LSTM", ramp({3, 8}), ramp({2, 8}), ramp({16})), expected));
}

TEST_F(Weights, LoraAdaptersThatAreStoredApartAreRefused) {
  write_legacy_h5(path, {{"a", {{"lora_a", one(1)}, {"lora_b", one(1)}, {"kernel", one(1)}}}});
  const Network network =
      read({one_value, layer("Dense", "a", R"("units": 1, "use_bias": false, "lora_rank": 1)")});
  EXPECT_THAT(ops::blockers(network.graph), ElementsAre(HasSubstr("LoRA")));
}

TEST(WeightsOfFixtures, AnArchitectureAloneCountsWhatItsWeightsHold) {
  const std::string folder = fixture("keras/k3-sequential-json/");
  const Network with = keras::read(folder + "model.json", {.weights = folder + "model.weights.h5"});
  EXPECT_GT(count_parameters(with), 0);
  EXPECT_EQ(count_parameters(keras::read(folder + "model.json", {})), count_parameters(with));
}

}  // namespace
}  // namespace netlift::test
