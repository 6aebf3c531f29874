// The ops' answers are compared with Paddle's own in tests/api, on the fixtures, and in
// tests/frameworks.
#include "read/paddle/reader.h"

#include <cfloat>
#include <cmath>

#include "base/fail.h"
#include "eval/evaluate.h"
#include "ops/unsupported.h"
#include "passes/simplify.h"
#include "support/graphs.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::paddle {
namespace {

namespace fs = std::filesystem;
using namespace test;
using namespace std::string_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const fs::path protobuf_case = NETLIFT_FIXTURES "/paddle2/protobuf-convolution";
const fs::path json_case = NETLIFT_FIXTURES "/paddle3/json-convolution";

// Programs are written here in protobuf's text encoding, which the parser takes too.
std::string variable(std::string_view name, std::string_view sizes, bool is_parameter = false) {
  return text("variables { name: '", name, "' persistable: ", is_parameter ? "true" : "false",
              " type { kind: 7 dense { tensor { element: 5 sizes: [", sizes, "] } } } }\n");
}

std::string op(std::string_view type, std::string_view x, std::string_view out,
               std::string_view more = "") {
  return text("ops { type: '", type, "' inputs { name: 'X' variables: '", x,
              "' } outputs { name: 'Out' variables: '", out, "' } ", more, " }\n");
}

std::string column(int index) {
  return text("attributes { name: 'col' kind: 0 int_value: ", index, " }");
}

std::string with_y(std::string_view y) { return text("inputs { name: 'Y' variables: '", y, "' }"); }

std::string from_x_to_y(const std::string& ops, std::string_view sizes = "-1") {
  return variable("x", sizes) + op("feed", "feed", "x", column(0)) + ops +
         op("fetch", "y", "fetch", column(0));
}

// One tensor of a parameter file: a float32 list of one.
std::string record(float value) {
  return std::string(16, '\0') + "\4\0\0\0\x08\5\x10\1"s +
         std::string(reinterpret_cast<const char*>(&value), sizeof value);
}

// y = x * w10 + w2
const std::string affine = from_x_to_y(variable("w2", "1", true) + variable("w10", "1", true) +
                                       op("elementwise_mul", "x", "y", with_y("w10")) +
                                       op("elementwise_add", "y", "y", with_y("w2")));

class Paddle : public ::testing::Test {
 protected:
  Network load(const std::string& block, const LoadOptions& options = {}) {
    return read(scratch_.write("__model__", "blocks { " + block + " }"), options);
  }

  static Tensor run(const Network& network, const Tensor& x) {
    return evaluate(network.graph, std::array{x})[0];
  }

  Scratch scratch_;
};

TEST_F(Paddle, RecognisesItsProgramsAndNoOtherFile) {
  for (const fs::path& path :
       {protobuf_case, protobuf_case / "model.pdmodel", json_case, json_case / "model.json"}) {
    EXPECT_TRUE(recognizes(path)) << path;
  }
  for (const fs::path& path :
       {json_case / "case.json", json_case / "model.pdiparams",
        fs::path(NETLIFT_FIXTURES "/caffe2/nchw/predict_net.pb"), scratch_.folder()}) {
    EXPECT_FALSE(recognizes(path)) << path;
  }
}

TEST_F(Paddle, AsksWhichOfSeveralProgramsIsMeant) {
  for (const char* name : {"a.pdmodel", "b.pdmodel"})
    fs::copy(protobuf_case / "model.pdmodel", scratch_ / name);
  EXPECT_REFUSED(read(scratch_.folder(), {}), R"(one of "a.pdmodel" and "b.pdmodel")");
}

TEST_F(Paddle, RefusesJsonThatHasNoWholeNumberWhereOneBelongs) {
  for (const std::string before : {R"("version":)", R"("%":)", R"(t_f32"},[-1,)"}) {
    for (const char* number : {"2.5", "1e30", "18446744073709551615"}) {
      std::string program = content_of(json_case / "model.json");
      const std::size_t at = program.find(before) + before.size();
      program.replace(at, program.find_first_of(",}", at) - at, number);
      EXPECT_REFUSED(read(scratch_.write("model.json", program), {}), "in place of a whole number");
    }
  }
}

TEST_F(Paddle, PrefersTheJsonProgramToAProtobufOneOfTheSameName) {
  fs::copy(json_case, scratch_.folder());
  fs::copy(NETLIFT_FIXTURES "/paddle2/protobuf-lstm/model.pdmodel", scratch_.folder());
  EXPECT_THAT(read(scratch_.folder(), {}).notes, Contains(HasSubstr("not model.pdmodel")));
}

TEST_F(Paddle, ReadsCombinedParametersInTheOrderOfTheirNames) {
  scratch_.write("__params__", record(3) + record(1));
  EXPECT_TRUE(agrees(run(load(affine), floats({1}, {2})), floats({1}, {7})));
}

TEST_F(Paddle, ReadsOneFileForEachParameter) {
  scratch_.write("w10", record(3));
  EXPECT_REFUSED(load(affine), R"(the file "w2" is missing)");
  scratch_.write("w2", record(1));
  EXPECT_TRUE(agrees(run(load(affine), floats({1}, {2})), floats({1}, {7})));
  EXPECT_REFUSED(load(from_x_to_y(variable("../y", "1", true))), "outside the model's folder");
}

TEST_F(Paddle, RefusesParametersThatDoNotBelongToTheProgram) {
  const auto with = [&](const std::string& content) {
    load(affine, {.weights = scratch_.write("weights", content)});
  };
  EXPECT_REFUSED(with(record(3)), R"(parameter "w2": the file is cut short)");
  EXPECT_REFUSED(with(record(3) + record(1) + record(1)), "28 bytes more");
  EXPECT_REFUSED(with(content_of(json_case / "model.pdiparams")),
                 "expects float32 [1] but the file holds");
  EXPECT_REFUSED(with("\x80\x04 StructuredToParameterName@@"), "export an inference model");
}

TEST_F(Paddle, RefusesADamagedProgram) {
  for (const fs::path& file : {protobuf_case / "model.pdmodel", json_case / "model.json"}) {
    EXPECT_REFUSED(read(scratch_.write("cut", content_of(file).substr(0, 700)), {}), "cut short");
  }
  EXPECT_REFUSED(load(variable("x", "1")), "not saved for inference");
  EXPECT_REFUSED(
      load(from_x_to_y(op("while", "x", "y", "attributes { name: 'sub_block' kind: 8 block: 0 }"))),
      "used twice");
}

TEST_F(Paddle, OrdersInputsAndOutputsByTheirColumns) {
  const Network network =
      load(variable("a", "1") + variable("b", "1") + op("feed", "feed", "a", column(1)) +
           op("feed", "feed", "b", column(0)) + op("fetch", "b", "fetch", column(1)) +
           op("fetch", "a", "fetch", column(0)));
  EXPECT_THAT(names_of(network.graph.inputs()), ElementsAre("b", "a"));
  EXPECT_THAT(names_of(network.graph.outputs()), ElementsAre("a", "b"));
}

TEST_F(Paddle, SqueezesAFreeAxisOnlyWhenItsSizeIsOne) {
  const Network network = load(from_x_to_y(
      op("squeeze2", "x", "y", "attributes { name: 'axes' kind: 3 ints: 1 }"), "2, -1"));
  EXPECT_EQ(run(network, counting({2, 1})).shape(), Sizes({2}));
  EXPECT_EQ(run(network, counting({2, 3})).shape(), Sizes({2, 3}));
}

TEST_F(Paddle, BlocksUnknownOpsOperandsAndAttributesButNotHints) {
  const auto blockers = [&](std::string_view type, std::string_view more) {
    return ops::blockers(load(from_x_to_y(op(type, "x", "y", more))).graph);
  };
  EXPECT_THAT(blockers("relu", "attributes { name: 'use_cudnn' kind: 6 bool_value: true }"),
              ElementsAre());
  EXPECT_THAT(blockers("exp", "attributes { name: 'fuse_relu' kind: 6 bool_value: false }"),
              ElementsAre());
  EXPECT_THAT(blockers("exp", "attributes { name: 'fuse_relu' kind: 6 bool_value: true }"),
              ElementsAre(R"(op "y" (exp): the attribute "fuse_relu" is not supported)"));
  EXPECT_THAT(blockers("relu", with_y("x")),
              ElementsAre(HasSubstr(R"(the operand "Y" is not supported)")));
  EXPECT_THAT(blockers("dropout", "attributes { name: 'is_test' kind: 0 int_value: 0 }"),
              ElementsAre(HasSubstr("training mode")));
  EXPECT_THAT(blockers("gap", ""), ElementsAre(HasSubstr("(gap): this op is not supported")));
}

TEST_F(Paddle, BlocksLowPrecisionUnknownAttributesAndTrainingMode) {
  const auto blockers = [&](std::string_view type, std::string_view more) {
    return ops::blockers(load(from_x_to_y(op(type, "x", "y", more))).graph);
  };
  const std::string low_precision = "attributes { name: 'mkldnn_data_type' kind: 2 text: 'int8' }";
  EXPECT_THAT(blockers("relu", low_precision), ElementsAre());
  EXPECT_THAT(blockers("relu", low_precision +
                                   "attributes { name: 'use_mkldnn' kind: 6 bool_value: true }"),
              ElementsAre(HasSubstr("compute in int8")));
  EXPECT_THAT(blockers("relu", "attributes { name: 'op_gain' kind: 1 float_value: 2 }"),
              ElementsAre(HasSubstr("op_gain")));
  EXPECT_THAT(blockers("rnn",
                       "attributes { name: 'is_test' kind: 6 bool_value: false } "
                       "attributes { name: 'num_layers' kind: 0 int_value: 2 } "
                       "attributes { name: 'dropout_prob' kind: 1 float_value: 0.5 }"),
              ElementsAre(HasSubstr("training mode")));
}

TEST_F(Paddle, BlocksOnAJsonOpOfAnotherDialectOrWithAnUnknownKey) {
  for (const char* changed : {R"("#":"custom_op.relu")", R"("#":"1.relu","gain":2)"}) {
    std::string program = content_of(json_case / "model.json");
    const std::string relu = R"("#":"1.relu")";
    program.replace(program.find(relu), relu.size(), changed);
    EXPECT_THAT(ops::blockers(read(scratch_.write("model.json", program), {}).graph),
                Contains(HasSubstr("is not supported")));
  }
}

TEST_F(Paddle, DoesNotPassAnOldValueForAResultThatItDoesNotCompute) {
  const Network network = load(from_x_to_y(
      op("relu", "x", "y") + op("dropout", "x", "z", "outputs { name: 'Mask' variables: 'y' }")));
  EXPECT_THAT(ops::blockers(network.graph), ElementsAre(HasSubstr("is not computed")));
}

TEST_F(Paddle, FetchesWhatAVariableHoldsAtTheFetch) {
  const Network network = load(from_x_to_y(op("relu", "x", "y")) + op("square", "y", "y"));
  EXPECT_TRUE(agrees(run(network, floats({1}, {3})), floats({1}, {3})));
}

TEST_F(Paddle, MakesAStateOfAParameterThatARunUpdates) {
  scratch_.write("total", record(1));
  const Network network = load(from_x_to_y(
      variable("total", "1", true) + op("elementwise_add", "total", "total", with_y("x")) +
          op("assign", "total", "y"),
      "1"));
  EXPECT_EQ(network.graph.states().size(), 1);
  EXPECT_THAT(names_of(network.graph.outputs()), ElementsAre("y"));
}

TEST_F(Paddle, AppliesTheSoftmaxFloorOnlyWhereItCanChangeAnOutput) {
  const std::string softmax = op("softmax", "x", "y");
  EXPECT_THAT(operators_of(load(from_x_to_y(softmax)).graph), ElementsAre("Softmax"));
  const Network network = load(from_x_to_y(softmax + op("assign", "y", "z") + op("log", "z", "y")));
  EXPECT_TRUE(agrees(run(network, floats({2}, {0, -80})), floats({2}, {0, -64})));
}

TEST_F(Paddle, SkipsNanInAMaximumThatHasIndices) {
  for (const bool is_adaptive : {false, true}) {
    const std::string settings = text(
        "attributes { name: 'ksize' kind: 3 ints: [1, 2] } "
        "attributes { name: 'strides' kind: 3 ints: [1, 2] } "
        "attributes { name: 'paddings' kind: 3 ints: [0, 0] } "
        "attributes { name: 'adaptive' kind: 6 bool_value: ",
        is_adaptive ? "true" : "false", " }");
    const Network network =
        load(from_x_to_y(op("max_pool2d_with_index", "x", "y", settings), "1, 1, 1, 4"));
    const Tensor y = run(network, Tensor::of<float>({1, 1, 1, 4}, {1, NAN, NAN, NAN}));
    EXPECT_THAT(y.values<float>(), ElementsAre(1, -FLT_MAX));
  }
}

TEST_F(Paddle, DropsNanInReluAndMaxoutAsItsKernelsDo) {
  EXPECT_TRUE(agrees(run(load(from_x_to_y(op("relu", "x", "y"))), floats({3}, {NAN, -1, 2})),
                     floats({3}, {0, 0, 2})));
  const Network maxout = load(from_x_to_y(
      op("maxout", "x", "y", "attributes { name: 'groups' kind: 0 int_value: 3 }"), "1, 9, 1, 1"));
  EXPECT_TRUE(agrees(run(maxout, floats({1, 9, 1, 1}, {5, NAN, 1, 1, 2, NAN, NAN, 3, 2})),
                     floats({1, 3, 1, 1}, {1, NAN, 3})));
}

TEST_F(Paddle, AddsNoNodeForTheMaximumOfATensorAndItself) {
  const Network network = load(from_x_to_y(op("elementwise_max", "x", "y", with_y("x"))));
  EXPECT_TRUE(simplify(network.graph).nodes().empty());
}

TEST_F(Paddle, MaxPoolingStartsFromTheLowestFloatAsThePredictorDoes) {
  const Network network =
      load(from_x_to_y(op("pool2d", "x", "y",
                          "attributes { name: 'ksize' kind: 3 ints: [1, 2] } "
                          "attributes { name: 'strides' kind: 3 ints: [1, 2] }"),
                       "1, 1, 1, 4"));
  const Tensor y = run(network, floats({1, 1, 1, 4}, {5, NAN, -INFINITY, -INFINITY}));
  EXPECT_THAT(y.values<float>(), ElementsAre(5, -FLT_MAX));
}

TEST_F(Paddle, GivesNanForAnAlignedGridOfOneRow) {
  const Network network =
      load(from_x_to_y("ops { type: 'affine_grid' inputs { name: 'Theta' variables: 'x' } "
                       "outputs { name: 'Output' variables: 'y' } "
                       "attributes { name: 'output_shape' kind: 3 ints: [1, 1, 1, 2] } }",
                       "1, 2, 3"));
  const Tensor y = run(network, Tensor::of<float>({1, 2, 3}, {1, 0, 0, 0, 1, 0}));
  EXPECT_THAT(y.values<float>(), ::testing::Each(::testing::IsNan()));
}

TEST_F(Paddle, ReducesSegmentsAndLeavesAnEmptyOneZero) {
  const auto pooled = [&](std::string_view reduction, std::initializer_list<float> ids) {
    const Network network = load(from_x_to_y(
        op("scale", "x", "rows", "attributes { name: 'scale' kind: 1 float_value: -2 }") +
        op("segment_pool", "rows", "y",
           text("inputs { name: 'SegmentIds' variables: 'x' } "
                "attributes { name: 'pooltype' kind: 2 text: '",
                reduction, "' }"))));
    const Tensor y = run(network, Tensor::of<float>({3}, ids));
    return std::vector(y.values<float>().begin(), y.values<float>().end());
  };
  EXPECT_THAT(pooled("SUM", {1, 3, 3}), ElementsAre(0, -2, 0, -12));
  EXPECT_THAT(pooled("MEAN", {1, 3, 3}), ElementsAre(0, -2, 0, -6));
  EXPECT_THAT(pooled("MAX", {1, 3, 3}), ElementsAre(0, -2, 0, -6));
  EXPECT_THROW(pooled("SUM", {3, 1, 3}), Error);
}

TEST_F(Paddle, TimesAProgramWithoutItsParameters) {
  EXPECT_REFUSED(run(load(affine), floats({1}, {2})), "no weights");
  EXPECT_GT(run(load(affine, {.random_weights_seed = 1}), floats({1}, {2})).values<float>()[0], 0);
}

TEST_F(Paddle, LeavesTransposesOnlyAtTheEndsOfAChannelsFirstNet) {
  const std::string conv =
      "ops { type: 'conv2d' inputs { name: 'Input' variables: 'y' } "
      "inputs { name: 'Filter' variables: 'k' } outputs { name: 'Output' variables: 'y' } }";
  const std::string shift = op("elementwise_add", "y", "y",
                               with_y("b") + "attributes { name: 'axis' kind: 0 int_value: 1 }");
  const std::string pool =
      op("pool2d", "y", "y", "attributes { name: 'ksize' kind: 3 ints: [2, 2] }");
  const Network network =
      load(from_x_to_y(variable("k", "3, 3, 1, 1", true) + variable("b", "3", true) +
                           op("relu", "x", "y") + conv + shift + pool + conv,
                       "-1, 3, -1, -1"));
  EXPECT_THAT(operators_of(simplify(network.graph)), Contains("Transpose").Times(2));
}

}  // namespace
}  // namespace netlift::paddle
