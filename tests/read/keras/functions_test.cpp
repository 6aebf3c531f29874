// What the fixtures of tests/api/keras_functions_test.cpp cannot show: other releases, and
// refusals.
#include "base/fail.h"
#include "files.h"
#include "ops/unsupported.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct OperationCall {
  std::string type;
  /// The JSON of the arguments after the input, each with a comma before it.
  std::string arguments;
  std::string keywords;
  std::string settings;
  std::string module = "keras.src.ops.numpy";
  std::string input_dtype = "float32";

  Network saved_by(const std::string& release) const {
    const std::string x =
        layer("InputLayer", "x",
              text(R"("batch_shape": [null, 2], "ragged": false, "optional": false,)",
                   R"("dtype": ")", input_dtype, '"'));
    const std::string entry =
        text(R"("module": ")", module, R"(", "registered_name": ")", type,
             R"(", "inbound_nodes": [{"args": [)",
             R"({"class_name": "__keras_tensor__", "config": {"keras_history": ["x", 0, 0]}})",
             arguments, R"(], "kwargs": {)", keywords, "}}]");
    return read_json(functional({x, layer(type, "a", settings, entry)}, "x", "a"),
                     {.keras_version = release});
  }

  std::vector<std::string> blockers() const { return ops::blockers(saved_by("3.16").graph); }
};

TEST(KerasOps, FloorDivisionOfFloatsFollowsTheRelease) {
  const OperationCall call{"FloorDivide", ", 0.1"};
  const Tensor x = floats({1, 2}, {1, -0.25});
  EXPECT_TRUE(agrees(answer(call.saved_by("3.15.1"), x), floats({1, 2}, {10, -3})));
  EXPECT_TRUE(agrees(answer(call.saved_by("3.16"), x), floats({1, 2}, {9, -3})));
}

TEST(KerasOps, WithoutItsReleaseAFileRunsUntilTheReleasesDisagree) {
  const Network network = OperationCall{"FloorDivide", ", 0.1"}.saved_by("");
  EXPECT_TRUE(agrees(answer(network, floats({1, 2}, {0.15, -0.25})), floats({1, 2}, {1, -3})));
  EXPECT_REFUSED(answer(network, floats({1, 2}, {1, -0.25})), "options.keras_version");
}

TEST(KerasOps, SixtyFourBitsArePromotedAsTheReleaseDoes) {
  const auto dtype = [](const OperationCall& call, const std::string& release) {
    return answer(call.saved_by(release), integers({1, 2}, {4, 9})).dtype();
  };
  const OperationCall sum{.type = "Add", .arguments = ", 1", .input_dtype = "int64"};
  EXPECT_EQ(dtype(sum, "3.10"), DType::int64);
  EXPECT_EQ(dtype(sum, "3.16"), DType::int64);
  const OperationCall root{.type = "Sqrt", .input_dtype = "int64"};
  EXPECT_EQ(dtype(root, "3.15.1"), DType::float32);
  EXPECT_EQ(dtype(root, "3.16"), DType::float64);
}

TEST(KerasOps, AnArgumentOrSettingThatNothingReadsIsARefusal) {
  EXPECT_THAT((OperationCall{"Exp", ", 2"}.blockers()), ElementsAre(HasSubstr("argument 2")));
  EXPECT_THAT((OperationCall{.type = "Exp", .keywords = R"("base": 2)"}.blockers()),
              ElementsAre(HasSubstr("base")));
  EXPECT_THAT((OperationCall{.type = "Exp", .settings = R"("base": 2)"}.blockers()),
              ElementsAre(HasSubstr("base")));
}

TEST(KerasOps, ACallThatExceedsALimitIsBlockedWithThatKind) {
  const OperationCall call{.type = "OneHot",
                           .settings = R"("num_classes": 4000000000000000000)",
                           .module = "keras.src.ops.nn"};
  EXPECT_THAT(call.blockers(), ElementsAre(HasSubstr("OneHot")));
  EXPECT_EQ(ops::blocking_kind(call.saved_by("3.16").graph), ErrorKind::limit);
}

TEST(KerasOps, AUsersOwnOperationIsNotConfusedWithKerassOfTheSameName) {
  EXPECT_THAT((OperationCall{.type = "Relu", .module = "my_package.ops"}.blockers()),
              ElementsAre(HasSubstr("Relu")));
}

TEST(KerasOps, AResultWithNoOneAnswerIsRefused) {
  EXPECT_THAT((OperationCall{.type = "SVD", .module = "keras.src.ops.linalg"}.blockers()),
              ElementsAre(HasSubstr("arbitrary signs")));
  EXPECT_THAT(
      (OperationCall{
          .type = "TopK", .settings = R"("k": 2, "sorted": false)", .module = "keras.src.ops.math"}
           .blockers()),
      ElementsAre(HasSubstr("no defined order")));
}

TEST(KerasOps, SqueezingEveryAxisIsRefusedOnlyForABatchOfOne) {
  const Network network = OperationCall{"Squeeze"}.saved_by("3.16");
  EXPECT_TRUE(agrees(answer(network, counting({3, 2})), counting({3, 2})));
  EXPECT_REFUSED(answer(network, counting({1, 2})), "options.shapes");
}

TEST(KerasOps, BoundsOfASliceThatDoNotPairUpAreRefused) {
  const std::string call =
      layer("TFOpLambda", "a", R"("function": "strided_slice")",
            R"("inbound_nodes": [["x", 0, 0, {"begin": [0, 0], "end": [1]}]])");
  EXPECT_THAT(ops::blockers(read_json(functional({input("x", "[null, 2]"), call}, "x", "a")).graph),
              ElementsAre(HasSubstr("not as many ends")));
}

TEST(KerasOps, AGraphNodesStringsAreInBase64) {
  const std::string node = layer("TensorFlowOpLayer", "a", R"("constants": {"1": [[0, 0], [1, 0]]},
      "node_def": {"op": "MirrorPad", "attr": {"T": {"type": "DT_FLOAT"}, "mode": {"s": "UkVGTEVDVA=="}}})",
                                 reading({"x"}));
  const Network network = read_json(functional({input("x", "[null, 2]"), node}, "x", "a"));
  EXPECT_TRUE(agrees(answer(network, floats({1, 2}, {1, 2})), floats({1, 3}, {2, 1, 2})));
}

}  // namespace
}  // namespace netlift::test
