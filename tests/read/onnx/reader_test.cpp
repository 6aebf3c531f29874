#include "read/onnx/reader.h"

#include <algorithm>

#include "base/budget.h"
#include "base/fail.h"
#include "compose/deferred.h"
#include "eval/evaluate.h"
#include "ops/transpose.h"
#include "ops/unsupported.h"
#include "passes/simplify.h"
#include "read/onnx/text_models.h"
#include "support/error_kinds.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const fs::path fixtures = fs::path(NETLIFT_FIXTURES) / "onnx";

std::string external(std::string_view location, std::string_view offset = "0") {
  return weight(text("dims: 2 data_type: 2 data_location: EXTERNAL ",
                     "external_data { key: 'location' value: '", location, "' } ",
                     "external_data { key: 'offset' value: '", offset, "' }"));
}

const std::string pair = input("x", 1, "dim { dim_value: 2 }");

template <class T>
std::int64_t count_of(const Graph& graph) {
  return std::ranges::count_if(graph.nodes(),
                               [](const Node& each) { return each.op.as<T>() != nullptr; });
}

TEST_F(Onnx, ListsEveryBlockerAndNoneThatOnlyFollowsFromOne) {
  EXPECT_THAT(blockers(pair + node("Odd", {"x"}, "a", "domain: 'my'") + node("Not", {"a"}, "b") +
                       node("Odder", {"b"}, "y") + node("Unneeded", {"x"}, "c")),
              ElementsAre("node \"a\" (my.Odd): this operator is not supported",
                          "node \"y\" (Odder): this operator is not supported"));
}

TEST_F(Onnx, RefusesAnAttributeOrInputOfAnotherVersion) {
  const std::string axes = "attribute { name: 'axes' type: INTS ints: 0 }";
  EXPECT_THAT(blockers(pair + node("ReduceMax", {"x"}, "y", axes), 17), ElementsAre());
  EXPECT_THAT(blockers(pair + node("ReduceMax", {"x"}, "y", axes), 18),
              ElementsAre(HasSubstr("\"axes\" is not supported in opset 18")));
  EXPECT_THAT(blockers(pair + node("ReduceMax", {"x", "x"}, "y"), 17),
              ElementsAre(HasSubstr("input 1 is not supported in opset 17")));
}

TEST_F(Onnx, KeepsTheKindOfTheErrorThatBlocksANode) {
  const Budget budget({.folding = 1});
  const std::string squaring =
      "initializer { name: 'c' dims: [2, 2] data_type: 1 float_data: [1, 2, 3, 4] } " +
      node("MatMul", {"c", "c"}, "y");
  EXPECT_EQ(ops::blocking_kind(read(squaring).graph), ErrorKind::limit);
  EXPECT_EQ(ops::blocking_kind(read(pair + node("Odd", {"x"}, "y")).graph), ErrorKind::unsupported);
}

TEST_F(Onnx, RefusesOpsetsOutsideItsRange) {
  EXPECT_REFUSED(read(pair + node("Relu", {"x"}, "y"), 6), "has opset 6, and netlift reads 7 to");
  EXPECT_REFUSED(read(pair + node("Relu", {"x"}, "y"), 99), "has opset 99");
  EXPECT_KIND(read(pair + node("Relu", {"x"}, "y"), 99), ErrorKind::unsupported);
}

TEST_F(Onnx, NeverComputesWithAGuessedDtype) {
  EXPECT_THAT(blockers(pair + input("like", 17, "") + node("CastLike", {"x", "like"}, "y")),
              ElementsAre(HasSubstr("float8e4m3fn")));
}

TEST_F(Onnx, RunsAroundAnUnknownOperatorWhenAsked) {
  const std::string graph =
      pair + node("Neg", {"x"}, "a") + node("Odd", {"a"}, "b") + node("Abs", {"b"}, "y");
  options_ = {.outputs = {"a"}};
  EXPECT_TRUE(agrees(run(graph, {floats({2}, {1, -2})}), floats({2}, {-1, 2})));
  options_ = {.shapes = {{"b", {1}}}};
  EXPECT_TRUE(agrees(run(graph, {floats({1}, {-3})}), floats({1}, {3})));
  options_ = {.replacements = {{"b", "x * 2"}}};
  EXPECT_TRUE(agrees(run(graph, {floats({2}, {1, -2})}), floats({2}, {2, 4})));
  options_ = {.replacements = {{"c", "x"}}};
  EXPECT_REFUSED(read(graph), "no node named \"c\"");
}

TEST_F(Onnx, OrdersNodesAndRefusesACycleOrAnUndefinedName) {
  EXPECT_TRUE(
      agrees(run(pair + node("Neg", {"a"}, "y") + node("Abs", {"x"}, "a"), {floats({2}, {1, -2})}),
             floats({2}, {-1, -2})));
  EXPECT_REFUSED(read(node("Neg", {"a"}, "y") + node("Abs", {"y"}, "a")), "cycle");
  EXPECT_REFUSED(read(node("Neg", {"a"}, "y")), "\"a\" is read but never defined");
}

TEST_F(Onnx, RefusesAFunctionThatCallsItself) {
  const std::string call = node("F", {"x"}, "y", "domain: 'my'");
  EXPECT_REFUSED(read(pair + call, 18,
                      "functions { name: 'F' domain: 'my' input: 'x' output: 'y' " + call + "}"),
                 "nesting of functions and subgraphs is past the limit of 64");
}

TEST_F(Onnx, SharesAFreeSizeOnlyIfItsNameIsAUniqueIdentifier) {
  const std::string dims =
      "dim { dim_param: 'batch' } dim { dim_param: '?' } dim { dim_param: 'n' } dim { dim_param: "
      "'n' } dim { dim_value: -1 }";
  const Graph graph = read(input("y", 1, dims)).graph;
  EXPECT_EQ(to_string(graph.shape(graph.inputs()[0].value)), "[batch, y_1, y_2, y_3, y_4]");
}

TEST_F(Onnx, ReadsEachWayOfStoringATensor) {
  EXPECT_TRUE(agrees(run(weight("dims: 2 data_type: 3 int32_data: [-1, 5]")),
                     Tensor::of<std::int8_t>({2}, {-1, 5})));
  EXPECT_TRUE(
      agrees(run(weight("data_type: 10 int32_data: 15360")), floats({}, {1}).cast(DType::float16)));
  EXPECT_TRUE(
      agrees(run(weight("data_type: 12 uint64_data: 7")), Tensor::of<std::uint32_t>({}, {7})));
  EXPECT_REFUSED(run(weight("dims: 3 data_type: 1 float_data: 1")), "takes 12 bytes but has 4");
  const auto sparse = [](std::string_view indices) {
    return text(
        "sparse_initializer { dims: [2, 2] values { name: 'y' dims: 1 data_type: 1 float_data: 5 } "
        "indices { data_type: 7 ",
        indices, " } }");
  };
  EXPECT_TRUE(agrees(run(sparse("dims: 1 int64_data: 2")), floats({2, 2}, {0, 0, 5, 0})));
  EXPECT_TRUE(agrees(run(sparse("dims: [1, 2] int64_data: [0, 1]")), floats({2, 2}, {0, 5, 0, 0})));
  EXPECT_REFUSED(run(sparse("dims: 1 int64_data: 4")), "lies outside");
  EXPECT_TRUE(agrees(run("sparse_initializer { dims: 2 values { name: 'y' dims: 1 data_type: 1 "
                         "float_data: 5 } indices { dims: 1 data_type: 6 int32_data: 1 } }"),
                     floats({2}, {0, 5})));
}

TEST_F(Onnx, ReadsExternalDataOnlyInTheModelsFolder) {
  fs::create_directories(scratch_ / "model/parts");
  scratch_.write("model/parts/data", "abc");
  const std::string outside = scratch_.write("outside", "abc");
  fs::create_symlink(outside, scratch_ / "model/link");
  EXPECT_TRUE(agrees(run(external("parts/data", "1")), Tensor::of<std::uint8_t>({2}, {'b', 'c'})));
  EXPECT_REFUSED(run(external("parts/data", "2")), "too few for 2 at offset 2");
  EXPECT_REFUSED(run(external("parts/data", "-1")), "must be a number of bytes");
  EXPECT_REFUSED(run(external("lost")), "\"lost\" is missing");
  EXPECT_KIND(run(external("lost")), ErrorKind::io);
  for (const std::string& location : {outside, std::string("../outside"), std::string("link")}) {
    EXPECT_REFUSED(run(external(location)), "outside the model's folder");
  }
}

TEST_F(Onnx, FollowsTheLinksOfADownloadCache) {
  fs::copy(fixtures / "encoder", scratch_ / "blobs");
  fs::create_directory(scratch_ / "snapshot");
  for (const std::string name : {"model.onnx", "weights.bin"}) {
    fs::create_symlink("../blobs/" + name, scratch_ / ("snapshot/" + name));
  }
  EXPECT_EQ(onnx::read(scratch_ / "snapshot/model.onnx", {}).graph.outputs().size(), 1);
}

TEST_F(Onnx, CountsWeightsAgainstTheLimitOnMemory) {
  scratch_.write("weights", std::string(600, 'x'));
  const auto stored = [](std::string_view name, std::string_view place) {
    return text("initializer { name: '", name, "' dims: 600 data_type: 2 ", place, " } ");
  };
  const std::string inside = text("raw_data: '", std::string(600, 'x'), "'");
  const std::string outside =
      "data_location: EXTERNAL external_data { key: 'location' value: 'weights' }";
  read(stored("y", inside));
  fs::rename(scratch_ / "weights", scratch_ / "model/weights");
  // A file this small is copied into memory, where it counts beside the weight while that is read.
  const Budget budget({.memory = 1500});
  for (const std::string& place : {inside, outside}) {
    EXPECT_NO_THROW(read(stored("y", place)));
    EXPECT_REFUSED(read(stored("x", place) + stored("y", place) + stored("z", place)),
                   "limit of 1500 bytes");
  }
}

TEST_F(Onnx, IsRecognisedHoweverLongTheFieldsBeforeItsGraph) {
  // Field 1 is the IR version, and field 6 a doc_string of 2^17 bytes.
  const std::string start = "\x08\x08\x32\x80\x80\x08" + std::string(1 << 17, 'x');
  const std::string file = scratch_.write("long", start + content_of(fixtures / "loop/model.onnx"));
  EXPECT_TRUE(onnx::recognizes(file));
  EXPECT_NO_THROW(onnx::read(file, {}));
  EXPECT_FALSE(onnx::recognizes(scratch_.write("no graph", start)));
}

TEST_F(Onnx, RefusesAnUnknownFieldOnlyInANewerVersionOfTheFormat) {
  const auto read_with = [&](const std::string& fields) {
    onnx::read(scratch_.write("file", content_of(fixtures / "loop/model.onnx") + fields), {});
  };
  const std::string version_99 = "\x08\x63";
  const std::string field_15 = "\x78\x01";
  EXPECT_NO_THROW(read_with(version_99));
  EXPECT_NO_THROW(read_with(field_15));
  EXPECT_REFUSED(read_with(version_99 + field_15), "IR version 99 and a field");
}

TEST_F(Onnx, RefusesWhatIsDefinedTwiceOrStoredInSegments) {
  const std::string alpha = "attribute { name: 'alpha' type: FLOAT f: 1 } ";
  EXPECT_REFUSED(read(pair + node("Elu", {"x"}, "y", alpha + alpha)), "two attributes named");
  const auto function = [](const std::string& nodes) {
    return "functions { name: 'F' domain: 'my' input: 'x' output: 'y' " + nodes + "} ";
  };
  const std::string negation = node("Neg", {"x"}, "y");
  EXPECT_REFUSED(read(pair + negation, 18, function(negation) + function(negation)),
                 "two functions are named");
  EXPECT_REFUSED(read(pair + negation, 18, function(negation + negation)), "two tensors are named");
  EXPECT_REFUSED(read(weight("data_type: 1 float_data: 1 segment { end: 1 }")), "segments");
}

TEST_F(Onnx, PrefersTheFilesFunctionToABuiltInOperator) {
  const std::string call = pair + node("Relu", {"x"}, "y", "overload: 'own'");
  EXPECT_THAT(blockers(call), ElementsAre(HasSubstr("not supported")));
  const Graph graph = read(call, 18,
                           "functions { name: 'Relu' overload: 'own' input: 'x' output: 'y' " +
                               node("Neg", {"x"}, "y") + "}")
                          .graph;
  EXPECT_TRUE(agrees(evaluate(graph, std::array{floats({2}, {1, -2})})[0], floats({2}, {-1, 2})));
}

TEST_F(Onnx, DefersANodeUntilItsShapesOrValuesAreKnown) {
  const Graph squeezing = read(input("x", 1, "dim {} dim {}") + node("Squeeze", {"x"}, "y")).graph;
  EXPECT_EQ(count_of<ops::Deferred>(squeezing), 1);
  const Graph fixed = specialize(squeezing, std::array{Shape{1, 3}});
  EXPECT_EQ(count_of<ops::Deferred>(fixed), 0);
  EXPECT_EQ(fixed.shape(fixed.outputs()[0].value), Shape{3});

  const std::string summing =
      pair + input("axes", 7, "dim {}") + node("ReduceSum", {"x", "axes"}, "y");
  EXPECT_TRUE(agrees(run(summing, {floats({2}, {1, 2}), integers({1}, {0})}), floats({1}, {3})));
  EXPECT_REFUSED(run(summing, {floats({2}, {1, 2}), integers({1}, {4})}),
                 "node \"y\" (ReduceSum): ");
}

TEST_F(Onnx, CopiesTheInputsSizeWhereAReshapeComputesZero) {
  const Graph graph =
      simplify(read(input("x", 1, "dim {} dim {} dim {}") +
                    "initializer { name: 'order' dims: 3 data_type: 7 int64_data: [1, 1, 0] } " +
                    node("Shape", {"x"}, "own") + node("Gather", {"own", "order"}, "asked") +
                    node("Reshape", {"x", "asked"}, "z") + node("Shape", {"z"}, "y"))
                   .graph);
  EXPECT_TRUE(
      agrees(evaluate(graph, std::array{counting({2, 0, 3})})[0], integers({3}, {2, 0, 2})));
}

TEST_F(Onnx, FailsInABranchOnlyIfItIsTaken) {
  const auto branch = [](std::string_view name, const std::string& nodes) {
    return text("attribute { name: '", name, "' type: GRAPH g { ", nodes,
                " output { name: 'r' } } } ");
  };
  const std::string graph =
      pair + input("c", 9, "") +
      node("If", {"c"}, "y",
           branch("then_branch", node("Transpose", {"x"}, "r",
                                      "attribute { name: 'perm' type: INTS ints: [1, 0] }")) +
               branch("else_branch", node("Neg", {"x"}, "r")));
  EXPECT_THAT(blockers(graph), ElementsAre());
  EXPECT_TRUE(agrees(run(graph, {floats({2}, {1, 2}), Tensor::of<bool>({}, {false})}),
                     floats({2}, {-1, -2})));
  EXPECT_REFUSED(run(graph, {floats({2}, {1, 2}), Tensor::of<bool>({}, {true})}),
                 "node \"y\" (If)");
}

TEST_F(Onnx, ListsNodesAsLayersWithTheirWeights) {
  const Network network = onnx::read(fixtures / "residual/model.onnx", {});
  const SourceLayer& stem = network.layers[0];
  EXPECT_EQ(to_string(*stem.origin), "node \"a\" (Conv)");
  EXPECT_EQ(stem.settings, R"({"pads":[1,1,1,1],"strides":[2,2]})");
  EXPECT_THAT(stem.inputs, ElementsAre("image"));
  ASSERT_EQ(stem.weights.size(), 1);
  EXPECT_EQ(stem.weights[0].values.shape(), (Sizes{8, 3, 3, 3}));
}

TEST_F(Onnx, SimplifiesAChannelsFirstNetworkToOneTranspose) {
  const Graph graph = simplify(onnx::read(fixtures / "residual/model.onnx", {}).graph);
  EXPECT_EQ(count_of<ops::Transpose>(graph), 1);
}

TEST_F(Onnx, ReadsOrRefusesDamagedFiles) {
  std::mt19937 random(1);
  int refused = 0;
  for (const char* name : {"residual", "recurrent", "loop", "sequences"}) {
    const std::string whole = content_of(fixtures / name / "model.onnx");
    EXPECT_REFUSED(onnx::read(scratch_.write("cut", whole.substr(0, whole.size() / 2)), {}),
                   "cut short");
    for (int trial = 0; trial < 100; ++trial) {
      std::string damaged = whole;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      try {
        onnx::read(scratch_.write("damaged", damaged), {});
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace netlift::test
