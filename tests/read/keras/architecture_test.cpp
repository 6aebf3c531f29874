#include <cmath>

#include "base/fail.h"
#include "files.h"
#include "ops/unsupported.h"
#include "support/error_kinds.h"

namespace netlift::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string x = input("x", "[null, 2]");

std::string times(const std::string& name, int factor, const std::string& extra = "") {
  return layer("Rescaling", name, text(R"("scale": )", factor), extra);
}

std::vector<std::string> blockers_of(const std::vector<std::string>& layers) {
  return ops::blockers(read_json(sequential("model", layers)).graph);
}

TEST(Architecture, AloneItHasEveryWeightsShapeAndNoValues) {
  const Network network = read_json(sequential(
      "model",
      {layer("Conv2D", "conv",
             R"("batch_input_shape": [null, 9, 7, 3], "filters": 4, "kernel_size": [3, 2])"),
       layer("BatchNormalization", "norm"), layer("Reshape", "rows", R"("target_shape": [7, -1])"),
       layer("GRU", "gru", R"("units": 5, "reset_after": true)")}));
  EXPECT_EQ(count_parameters(network), (3 * 2 * 3 + 1) * 4 + 4 * 4 + (24 + 5 + 2) * 15);
  EXPECT_THAT(layer_names(network), ElementsAre("conv", "norm", "rows", "gru"));
  EXPECT_EQ(network.graph.inputs()[0].name, "conv_input");
  EXPECT_EQ(to_string(network.graph.shape(network.graph.outputs()[0].value)), "[batch, 5]");
  EXPECT_REFUSED(answer(network, Tensor(DType::float32, {1, 9, 7, 3})), "no weights");
}

TEST(Architecture, RandomWeightsKeepADeepNetworkAlive) {
  std::vector<std::string> layers{x};
  for (int depth = 0; depth < 100; ++depth) {
    layers.push_back(layer("Dense", text("dense", depth), R"("units": 16, "activation": "relu")"));
    layers.push_back(layer("BatchNormalization", text("norm", depth)));
  }
  const Tensor y =
      answer(read_json(sequential("model", layers), {.random_weights_seed = 1}), counting({1, 2}));
  double size = 0;
  for (const float value : y.values<float>()) size += std::abs(value);
  EXPECT_GT(size, 1e-2);
  EXPECT_LT(size, 1e2);
}

TEST(Architecture, ALongChainListedBackwardsNeedsNoRecursion) {
  constexpr int length = 5000;
  std::vector<std::string> layers;
  for (int at = length; at > 0; --at) {
    layers.push_back(layer("Dropout", text(at), "", reading({text(at - 1)})));
  }
  layers.push_back(input("0", "[null, 2]"));
  EXPECT_TRUE(agrees(answer(read_json(functional(layers, "0", text(length))), counting({1, 2})),
                     counting({1, 2})));
}

TEST(Architecture, InnerLayersAndFurtherCallsHaveNames) {
  const std::string block =
      sequential("block", {times("twice", 2), times("thrice", 3)}, reading({"x", "block"}));
  const std::string model = functional({x, block}, "x", "block");
  EXPECT_THAT(layer_names(read_json(model)),
              ElementsAre("x", "block", "block/twice", "block/thrice"));
  for (const auto& [name, factor] :
       {std::pair{"block/twice", 2.0F}, {"block", 6}, {"block/twice:1", 12}, {"block:1", 36}}) {
    EXPECT_TRUE(agrees(answer(read_json(model, {.outputs = {name}}), counting({1, 2})),
                       floats({1, 2}, {0, factor})));
  }
}

TEST(Architecture, Keras1sMergeHoldsTheBranchesOfASequential) {
  const auto branch = [](const std::string& name) {
    return text(
        R"({"class_name": "Sequential", "config": [)",
        layer("Dense", name,
              R"("output_dim": 3, "batch_input_shape": [null, 2], "input_dtype": "float32")"),
        "]}");
  };
  const std::string merge =
      layer("Merge", "merge",
            text(R"("mode": "concat", "layers": [)", branch("a"), ',', branch("b"), ']'));
  const Network network =
      read_json(text(R"({"class_name": "Sequential", "config": [)", merge, "]}"));
  EXPECT_EQ(network.saved_with, "Keras 1");
  EXPECT_THAT(layer_names(network), ElementsAre("a", "b", "merge"));
  EXPECT_EQ(network.graph.inputs()[1].name, "b_input");
  EXPECT_EQ(to_string(network.graph.shape(network.graph.outputs()[0].value)), "[batch, 6]");
}

TEST(Architecture, AGraphNodeHasConstantsAmongItsInputs) {
  const std::string node = layer("TensorFlowOpLayer", "node", R"(
      "node_def": {"op": "StridedSlice", "attr": {"T": {"type": "DT_FLOAT"}, "begin_mask": {"i": "1"},
                   "end_mask": {"i": "1"}, "shrink_axis_mask": {"i": "2"}}},
      "constants": {"1": [0, -1], "2": [0, 0], "3": [1, 1]})",
                                 reading({"x"}));
  EXPECT_TRUE(agrees(answer(read_json(functional({x, node}, "x", "node")), counting({2, 2})),
                     floats({2}, {1, 3})));
}

TEST(Architecture, AnApplicationsLayerIsKnownUnderItsRegisteredName) {
  const std::string scaled = layer("Custom>CustomScaleLayer", "a", R"("scale": 0.5)",
                                   R"("inbound_nodes": [[["x", 0, 0, {}], ["x", 0, 0, {}]]])");
  EXPECT_TRUE(agrees(answer(read_json(functional({x, scaled}, "x", "a")), counting({1, 2})),
                     floats({1, 2}, {0, 1.5})));
}

TEST(Architecture, PythonsInfinityIsANumber) {
  const std::string relu = layer("ReLU", "NaN", R"("max_value": Infinity)");
  EXPECT_TRUE(agrees(answer(read_json(sequential("model", {x, relu})), floats({1, 2}, {-1, 9})),
                     floats({1, 2}, {0, 9})));
}

TEST(Architecture, AMissingInputShapeIsAskedFor) {
  const std::string model = sequential("model", {dense("first", 3)});
  EXPECT_THAT(ops::blockers(read_json(model).graph),
              ElementsAre(HasSubstr(R"(options.shapes["first_input"])")));
  EXPECT_EQ(count_parameters(read_json(model, {.shapes = {{"", {1, 5}}}})), 15);
}

TEST(Architecture, FaultsNameTheLayer) {
  EXPECT_REFUSED(blockers_of({x, dense("wide", -1)}),
                 R"(layer "wide" (Dense): the setting "units" is -1)");
  EXPECT_REFUSED(
      blockers_of({x, sequential("block", {layer("MaxPooling2D", "pool")})}),
      R"(layer "block/pool" (MaxPooling2D): it takes an input of 4 axes but has [batch, 2])");
  EXPECT_REFUSED(read_json(functional({x, times("a", 2, reading({"y"}))}, "x", "a")),
                 R"(a layer "y" that it lacks)");
  EXPECT_REFUSED(read_json(functional(
                     {x, times("a", 2, reading({"b"})), times("b", 2, reading({"a"}))}, "x", "b")),
                 "a cycle");
  EXPECT_REFUSED(
      read_json(functional({x, layer("Dropout", "a", "", R"("inbound_nodes": [[]])")}, "x", "a")),
      R"(layer "a" (Dropout): it is called on no tensor)");
  EXPECT_REFUSED(read_json(layer("MyModel", "model")), "is not Sequential or Functional");
}

TEST(Architecture, AFailuresKindSaysWhoseFaultItIs) {
  const auto kind = [](const std::string& config, const LoadOptions& options = {}) {
    const ErrorScope as_model_load_sets_it(ErrorKind::bad_model);
    return kind_of([&] { read_json(config, options); });
  };
  const std::string model = sequential("model", {x, layer("Lambda", "f")});
  EXPECT_EQ(kind(sequential("model", {x, dense("wide", -1)})), "bad_model");
  EXPECT_EQ(kind(layer("MyModel", "model")), "unsupported");
  EXPECT_EQ(kind(model, {.replacements = {{"f", "x +"}}}), "bad_input");
  EXPECT_EQ(kind(model, {.replacements = {{"g", "x"}}}), "bad_input");
  EXPECT_EQ(kind(model, {.keras_backend = "mxnet"}), "bad_input");
  EXPECT_EQ(kind(model, {.weights = "absent.h5"}), "io");
}

TEST(Architecture, RefusesSettingsThatWouldOverflow) {
  const auto read_layer = [](const std::string& type, const std::string& settings) {
    return blockers_of({input("x", "[null, 4, 2]"), layer(type, "a", settings)});
  };
  for (const std::int64_t extreme : {INT64_MIN, INT64_MAX}) {
    EXPECT_REFUSED(
        read_layer("Conv1DTranspose",
                   text(R"("filters": 1, "kernel_size": 1, "output_padding": )", extreme)),
        "its output cannot be padded by");
  }
  EXPECT_REFUSED(read_layer("PReLU", text(R"("shared_axes": [)", INT64_MIN, "]")), "(PReLU)");
  const std::string split =
      layer("TFOpLambda", "a", R"("function": "split")",
            R"("inbound_nodes": [["x", 0, 0, {"num_or_size_splits": [-1, -1, 1], "axis": 1}]])");
  EXPECT_THAT(ops::blockers(read_json(functional({x, split}, "x", "a")).graph),
              ElementsAre(HasSubstr("more than one")));
}

TEST(UnsupportedLayers, OnlyTheCausesBlockARunAndEachSuggestsWorkarounds) {
  EXPECT_THAT(
      blockers_of({x, times("a", 2), layer("Lambda", "f"), dense("b", 2), layer("Mine", "g")}),
      ElementsAre(AllOf(HasSubstr(R"(layer "f" (Lambda))"), HasSubstr("options.outputs = a,"),
                        HasSubstr(R"(options.replacements["f"])")),
                  AllOf(HasSubstr(R"(layer "g" (Mine))"), HasSubstr("options.outputs = b,"))));
}

TEST(UnsupportedLayers, CanBeAvoidedByStoppingBeforeStartingAfterOrReplacing) {
  const std::string model =
      sequential("model", {x, times("a", 2), layer("Lambda", "f"), times("b", 3)});
  const auto run = [&](const LoadOptions& options) {
    return answer(read_json(model, options), counting({1, 2}));
  };
  EXPECT_TRUE(agrees(run({.outputs = {"a"}}), floats({1, 2}, {0, 2})));
  EXPECT_TRUE(agrees(run({.shapes = {{"f", {1, 2}}}}), floats({1, 2}, {0, 3})));
  EXPECT_TRUE(agrees(run({.replacements = {{"f", "x + 1"}}}), floats({1, 2}, {3, 9})));
  EXPECT_REFUSED(run({.replacements = {{"g", "x"}}}), R"(no layer named "g")");
  EXPECT_REFUSED(run({.replacements = {{"f", "x +"}}}), R"(layer "f" (Lambda))");
}

TEST(UnsupportedLayers, LaterShapesAreKnownWhereTheFileRecordsThem) {
  const std::string declared = layer("Lambda", "f", R"("output_shape": [7])");
  EXPECT_EQ(count_parameters(read_json(sequential("model", {x, declared, dense("a", 3)}))), 21);
  const std::string built = dense("a", 3, R"("build_config": {"input_shape": [null, 5]})");
  EXPECT_EQ(count_parameters(read_json(sequential("model", {x, layer("Lambda", "f"), built}))), 15);
}

TEST(UnsupportedLayers, OneInAWrappedModelLeavesTheModelInspectable) {
  const std::string wrapper = layer("TimeDistributed", "each",
                                    R"("layer": )" + sequential("inner", {layer("Lambda", "f")}));
  EXPECT_THAT(blockers_of({input("x", "[null, 3, 2]"), wrapper, dense("a", 2)}),
              ElementsAre(HasSubstr(R"(options.replacements["each/f"])")));
}

TEST(UnsupportedLayers, WhatIsNotUnderstoodIsNeverSkipped) {
  const auto dense_with = [](const std::string& setting) {
    return blockers_of({x, layer("Dense", "a", R"("units": 2, )" + setting)});
  };
  EXPECT_THAT(dense_with(R"("kernel_regularizer": {"l2": 1}, "quantization_config": null)"),
              IsEmpty());
  EXPECT_THAT(dense_with(R"("novelty": 3)"), ElementsAre(HasSubstr(R"("novelty" = 3)")));
  EXPECT_THAT(dense_with(R"("activation": "mine")"),
              ElementsAre(HasSubstr(R"(activation "mine")")));
  EXPECT_THAT(
      dense_with(
          R"("activation": {"module": "builtins", "class_name": "function", "config": "relu"})"),
      ElementsAre(HasSubstr("not one of Keras's own")));
  EXPECT_THAT(dense_with(R"("dtype": {"config": {"mode": "int8", "source_name": "float32"}})"),
              ElementsAre(HasSubstr("int8_from_float32")));
  for (const char* origin : {R"("module": "mine")", R"("module": "keras_hub.layers")",
                             R"("module": null, "registered_name": "Dense")"}) {
    EXPECT_THAT(blockers_of({x, dense("a", 2, origin)}),
                ElementsAre(HasSubstr("custom class Dense")));
  }
  const std::string random =
      layer("Dropout", "a", R"("rate": 0.5)", reading({"x"}, R"("training": true)"));
  EXPECT_THAT(ops::blockers(read_json(functional({x, random}, "x", "a")).graph),
              ElementsAre(HasSubstr("training=True")));
}

TEST(UnsupportedLayers, AFunctionIsNotConfusedWithOneOfTheSameNameInAnotherModule) {
  const std::string function = layer("TFOpLambda", "a", R"("function": "sparse.transpose")",
                                     R"("inbound_nodes": [["x", 0, 0, {}]])");
  EXPECT_THAT(ops::blockers(read_json(functional({x, function}, "x", "a")).graph),
              ElementsAre(HasSubstr("sparse.transpose is not supported")));
}

TEST(UnsupportedLayers, ALayerWithoutTrainableIsNotTakenForAFunction) {
  const std::string call =
      R"("inbound_nodes": [{"kwargs": {}, "args": [{"class_name": "__keras_tensor__", "config": {"keras_history": ["x", 0, 0]}}]}])";
  EXPECT_THAT(ops::blockers(
                  read_json(functional({x, layer("SpatialDropout1D", "a", R"("rate": 0.5)", call)},
                                       "x", "a"))
                      .graph),
              IsEmpty());
}

}  // namespace
}  // namespace netlift::test
