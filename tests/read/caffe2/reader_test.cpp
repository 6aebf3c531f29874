// The ops' answers are compared with Caffe2's own in tests/api, on the fixtures.
#include "read/caffe2/reader.h"

#include <cmath>

#include "base/fail.h"
#include "eval/evaluate.h"
#include "ops/matmul.h"
#include "ops/unsupported.h"
#include "passes/simplify.h"
#include "support/graphs.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::caffe2 {
namespace {

namespace fs = std::filesystem;
using namespace test;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const fs::path fixtures = NETLIFT_FIXTURES "/caffe2";

std::string op(std::string_view type, std::string_view inputs, std::string_view output,
               std::string_view arguments = "") {
  return text("op { input: [", inputs, "] output: '", output, "' type: '", type, "' ", arguments,
              " }\n");
}

std::string fill(std::string_view blob, std::string_view shape, std::string_view values) {
  return op("GivenTensorFill", "", blob,
            text("arg { name: 'shape' ints: [", shape, "] } arg { name: 'values' floats: [", values,
                 "] }"));
}

const std::string dense = op("FC", "'x', 'w', 'b'", "y");
const std::string dense_weights = fill("w", "1, 2", "2, 3") + fill("b", "1", "10");

class Caffe2 : public ::testing::Test {
 protected:
  Network load(const std::string& predict, const std::string& init,
               const LoadOptions& options = {}) {
    if (!init.empty()) scratch_.write("init_net.pbtxt", init);
    return read(scratch_.write("predict_net.pbtxt", predict), options);
  }

  static Tensor run(const Network& network, const Tensor& x) {
    return evaluate(network.graph, std::array{x})[0];
  }

  Scratch scratch_;
};

TEST_F(Caffe2, RecognisesItsNetsAndNoOtherProtobuf) {
  EXPECT_TRUE(recognizes(fixtures / "nchw/predict_net.pb"));
  EXPECT_TRUE(recognizes(fixtures / "pooling-text"));
  EXPECT_FALSE(recognizes(NETLIFT_FIXTURES "/paddle2/protobuf-lstm/model.pdmodel"));
  EXPECT_FALSE(recognizes(scratch_.write("graph", "node { name: 'a' op: 'Const' }")));
  EXPECT_FALSE(recognizes(scratch_.write("caffe", "name: 'a' layer { top: 'b' crop { } }")));
}

TEST_F(Caffe2, FindsTheInitNetUnderItsUsualNames) {
  for (const auto& [predict, init] : {std::pair{"model.pb", "model_init.pb"},
                                      {"a_predict.model", "a_init.model"},
                                      {"yoloPredict.pb", "yoloInit.pb"},
                                      {"predict_net.pbtxt", "init_net.pb"}}) {
    const Scratch folder;
    folder.write(predict, dense);
    folder.write(init, dense_weights);
    EXPECT_TRUE(
        agrees(run(read(folder.folder(), {}), floats({1, 2}, {1, 1})), floats({1, 1}, {15})))
        << predict;
  }
}

TEST_F(Caffe2, RefusesTheWrongFileWithAdvice) {
  EXPECT_REFUSED(read(fixtures / "nchw/init_net.pb", {}), "init net, which holds only weights");
  EXPECT_REFUSED(load(dense, dense), "is not an init net");
  EXPECT_REFUSED(load(dense, "version https://git-lfs.github.com/spec/v1\n"),
                 "init_net.pbtxt is only a Git LFS pointer");
  const std::string whole = content_of(fixtures / "nchw/predict_net.pb");
  EXPECT_REFUSED(read(scratch_.write("cut.pb", whole.substr(0, 100)), {}), "cut short");
}

TEST_F(Caffe2, FindsAnInputThatTheInitNetFillsToo) {
  const std::string listed = "external_input: ['w', 'b', 'x']";
  const Network dummy = load(dense + listed, dense_weights + fill("x", "1", "0"));
  EXPECT_THAT(names_of(dummy.graph.inputs()), ElementsAre("x"));
  EXPECT_TRUE(agrees(run(dummy, floats({2, 2}, {1, 0, 0, 1})), floats({2, 1}, {12, 13})));
  const Network clipped =
      load(op("Clip", "'w'", "w") + dense + listed, dense_weights + fill("x", "1", "0"));
  EXPECT_THAT(names_of(clipped.graph.inputs()), ElementsAre("x"));
  const Network sample = load(dense + listed, dense_weights + fill("x", "1, 2", "1, 1"));
  EXPECT_EQ(sample.graph.shape(sample.graph.inputs()[0].value), Shape({1, 2}));
}

TEST_F(Caffe2, TakesShapesFromValueInfoUnlessOneIsGiven) {
  const auto shape = [&](const LoadOptions& options) {
    const Network network = load(dense, dense_weights, options);
    return network.graph.shape(network.graph.outputs()[0].value);
  };
  scratch_.write("value_info.json", R"({"x": [1, [4, 2]]})");
  EXPECT_EQ(shape({}), Shape({4, 1}));
  EXPECT_EQ(shape({.shapes = {{"", {7, 2}}}}), Shape({7, 1}));
  scratch_.write("value_info.json", "[]");
  EXPECT_REFUSED(shape({}), "must look like");
  for (const std::string size : {"2.5", "1e30", "18446744073709551615"}) {
    scratch_.write("value_info.json", R"({"x": [1, [)" + size + ", 2]]}");
    EXPECT_REFUSED(shape({}), "in place of a whole number");
  }
}

TEST_F(Caffe2, NamesEachValueOfAReassignedBlob) {
  const std::string net = dense + op("Negative", "'y'", "y") + op("Relu", "'y'", "y");
  const Tensor x = floats({1, 2}, {1, 1});
  EXPECT_TRUE(agrees(run(load(net, dense_weights), x), floats({1, 1}, {0})));
  EXPECT_TRUE(
      agrees(run(load(net, dense_weights, {.outputs = {"y#2"}}), x), floats({1, 1}, {-15})));
}

TEST_F(Caffe2, BlocksUnknownOpsAndArgumentsButNotHints) {
  const auto blockers = [&](const std::string& last) {
    return ops::blockers(load(dense + last, dense_weights).graph);
  };
  EXPECT_THAT(blockers(op("Relu", "'y'", "z", "arg { name: 'use_cudnn' i: 1 }")), ElementsAre());
  EXPECT_THAT(blockers(op("Relu", "'y'", "z", "arg { name: 'slope' f: 1 }")),
              ElementsAre(R"(op "z" (Relu): the attribute "slope" is not supported)"));
  EXPECT_THAT(blockers(op("Dropout", "'y'", "z")), ElementsAre(HasSubstr("training mode")));
  EXPECT_THAT(blockers(op("FbFCPacked", "'x', 'w', 'b'", "z")),
              ElementsAre(HasSubstr("FbGemmPack")));
  // The nested net overwrites the output, so that the product alone would be a wrong answer.
  EXPECT_THAT(blockers(text("op { type: 'If' arg { name: 'then_net' n { ", op("Relu", "'y'", "y"),
                            " } } }")),
              ElementsAre(HasSubstr("(If): this op is not supported")));
}

TEST_F(Caffe2, RefusesEnginesAliasesAndOpsThatCouldSilentlyChangeTheAnswer) {
  const auto blockers = [&](const std::string& last) {
    return ops::blockers(load(dense + last, dense_weights).graph);
  };
  EXPECT_THAT(blockers(op("Relu", "'y'", "z", "engine: 'NNPACK,PACKED'")), ElementsAre());
  EXPECT_THAT(blockers(op("Relu", "'y'", "z", "engine: 'CUDNN,DNNLOWP'")),
              ElementsAre(HasSubstr(R"(the engine "DNNLOWP")")));
  EXPECT_THAT(blockers(op("Transpose", "'y'", "z", "arg { name: 'axes' t { dims: 2 } }")),
              ElementsAre(HasSubstr(R"(the attribute "axes": expected numbers)")));
  const std::string aliased = op("Alias", "'y'", "z") + op("Relu", "'y'", "y");
  EXPECT_THAT(blockers(aliased + op("Add", "'y', 'z'", "sum")),
              ElementsAre(HasSubstr(R"(writes "y" and so changes "z")")));
  EXPECT_THAT(blockers(op("Alias", "'y'", "z") + op("Relu", "'z'", "z")), ElementsAre());
  EXPECT_REFUSED(
      blockers(op("Scale", "'y'", "z", "arg { name: 'scale' f: 2 } arg { name: 'scale' f: 3 }")),
      "two different arguments");
  EXPECT_REFUSED(load(dense, dense_weights + "op { type: 'Load' arg { name: 'load_all' i: 1 } }"),
                 "(Load) lists no outputs");
}

TEST_F(Caffe2, CarriesAnOverwrittenWeightToTheNextRun) {
  const Network counting = load(op("Add", "'x', 'b'", "b"), fill("b", "1", "10"));
  ASSERT_EQ(counting.graph.states().size(), 1);
  EXPECT_NE(counting.graph.states()[0].next, counting.graph.states()[0].current);
  EXPECT_THAT(load(op("Relu", "'w'", "w") + dense, dense_weights).graph.states(), ElementsAre());
}

TEST_F(Caffe2, FailsANanCheckAndSkipsALaterNanInArgMax) {
  const Tensor x = floats({2, 3}, {NAN, 1, 2, 1, NAN, 2});
  EXPECT_REFUSED(run(load(op("NanCheck", "'x'", "y"), ""), x), "finds NaN");
  EXPECT_TRUE(
      agrees(run(load(op("ArgMax", "'x'", "y"), ""), x), Tensor::of<std::int64_t>({2, 1}, {0, 2})));
}

TEST_F(Caffe2, InfersNoChannelsFromANegativeCountOfGroups) {
  const Network network =
      load(op("Conv", "'x', 'k'", "y", "arg { name: 'kernel' i: 1 } arg { name: 'group' i: -3 }"),
           fill("k", "1, 1, 1, 1", "2"));
  EXPECT_THAT(ops::blockers(network.graph), ElementsAre(HasSubstr("there cannot be -3 groups")));
}

TEST_F(Caffe2, TakesAnExpressionInPlaceOfAnOp) {
  const Network network =
      load(dense + op("Halve", "'y'", "z"), dense_weights, {.replacements = {{"z", "x / 2"}}});
  EXPECT_TRUE(agrees(run(network, floats({1, 2}, {1, 1})), floats({1, 1}, {7.5})));
  EXPECT_REFUSED(load(dense, dense_weights, {.replacements = {{"z", "x"}}}), "no op named \"z\"");
}

TEST_F(Caffe2, BlamesTheUserForAMistakeInAReplacement) {
  const ErrorScope reading(ErrorKind::bad_model);
  for (const auto& [name, expression] : {std::pair{"y", "x +"}, {"z", "x"}}) {
    try {
      load(dense, dense_weights, {.replacements = {{name, expression}}});
      ADD_FAILURE() << expression;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::bad_input) << error.what();
    }
  }
}

TEST_F(Caffe2, MakesUpWidthsOnlyForTimingAndSaysSo) {
  const std::string net =
      op("Conv", "'x', 'k'", "h", "arg { name: 'kernel' i: 1 }") +
      op("Conv", "'h', 'd'", "h", "arg { name: 'kernel' i: 3 } arg { name: 'group' i: 24 }");
  LoadOptions options{.shapes = {{"x", {1, 3, 5, 5}}}};
  const Network inspected = load(net, "", options);
  EXPECT_THAT(names_of(inspected.graph.inputs()), ElementsAre("x"));
  EXPECT_FALSE(inspected.graph.shape(inspected.graph.outputs()[0].value)[1].is_number());
  options.random_weights_seed = 1;
  const Network timed = load(net, "", options);
  EXPECT_EQ(run(timed, counting({1, 3, 5, 5})).shape(), Sizes({1, 24, 3, 3}));
  EXPECT_THAT(timed.notes, ElementsAre(HasSubstr("made up")));
}

TEST_F(Caffe2, MergesConcatenatedFcOpsAndClipsTheirWeightsAtLoad) {
  const std::string net = op("Clip", "'w'", "w", "arg { name: 'max' f: 2.5 }") + dense +
                          op("FC", "'x', 'v', 'b'", "u") + op("Concat", "'y', 'u'", "z");
  const Graph graph = simplify(load(net, dense_weights + fill("v", "1, 2", "1, 1")).graph);
  EXPECT_THAT(operators_of(graph), Contains("MatMul").Times(1));
  EXPECT_THAT(operators_of(graph), Contains("Activate").Times(0));
  EXPECT_TRUE(
      agrees(evaluate(graph, std::array{floats({1, 2}, {1, 1})})[0], floats({1, 2}, {14.5, 12})));
}

TEST_F(Caffe2, MarksWeightsFromHalfToFloatAsExactInFloat16) {
  const Graph graph = simplify(
      load(op("HalfToFloat", "'h'", "w") + dense, dense_weights + op("FloatToHalf", "'w'", "h"))
          .graph);
  const auto product =
      std::ranges::find(graph.nodes(), "MatMul", [](const Node& node) { return node.op.name(); });
  ASSERT_NE(product, graph.nodes().end());
  EXPECT_TRUE(graph.fact(product->inputs[1]).constant.fits_float16());
}

TEST_F(Caffe2, MarksPackedWeightsAsExactInFloat16) {
  const Graph graph = simplify(read(fixtures / "packed", {}).graph);
  EXPECT_THAT(operators_of(graph), Contains("MatMul").Times(4));
  for (const Node& node : graph.nodes()) {
    if (node.op.as<ops::MatMul>() == nullptr) continue;
    EXPECT_TRUE(graph.fact(node.inputs[1]).constant.fits_float16());
  }
}

}  // namespace
}  // namespace netlift::caffe2
