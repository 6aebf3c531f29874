#include <cmath>

#include "ops/conv.h"
#include "passes/simplify.h"
#include "read/tensorflow/graphs.h"

namespace netlift::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Tensor two = floats({}, {2});

TEST(Graph, RepeatsTheLastOfTooFewValues) {
  const std::string shape = " tensor_shape { dim { size: 3 } }";
  const auto value = [&](const std::string& tensor) {
    return first_output(read_graph(constant("c", tensor + shape))).cast(DType::float32);
  };
  EXPECT_TRUE(agrees(value("dtype: DT_INT8 int_val: [1, -2]"), floats({3}, {1, -2, -2})));
  EXPECT_TRUE(agrees(value("dtype: DT_HALF half_val: 15872"), floats({3}, {1.5, 1.5, 1.5})));
  EXPECT_TRUE(agrees(value("dtype: DT_DOUBLE"), floats({3}, {0, 0, 0})));
  EXPECT_REFUSED(value("dtype: DT_FLOAT float_val: [1, 2, 3, 4]"), "takes 12 bytes but has 16");
}

TEST(Graph, TakesAnEmptyShapeForAScalarOnlyInNewerFiles) {
  const std::string graph =
      node("x", "Placeholder", {},
           attribute("dtype", "type: DT_FLOAT") + attribute("shape", "shape {}")) +
      node("y", "Neg", {"x"});
  for (const int producer : {21, 22}) {
    const Network network = read_graph(text(graph, "versions { producer: ", producer, " }"));
    EXPECT_EQ(network.graph.shape(network.graph.inputs()[0].value).is_ranked(), producer == 22);
  }
}

TEST(Graph, WrapsAFloatIntoANarrowIntegerAndPoolsPastNan) {
  const std::string x = placeholder("x");
  const Network narrowing =
      read_graph(x + node("y", "Cast", {"x"}, attribute("DstT", "type: DT_UINT8")));
  EXPECT_TRUE(agrees(first_output(narrowing, {floats({2}, {-3, 300})}),
                     Tensor::of<std::uint8_t>({2}, {253, 44})));
  const std::string window = "list { i: [1, 1, 3, 1] }";
  const Network pooling =
      read_graph(x + node("y", "MaxPool", {"x"},
                          attribute("ksize", window) + attribute("strides", window) +
                              attribute("padding", "s: 'VALID'")));
  EXPECT_TRUE(agrees(first_output(pooling, {floats({1, 1, 3, 1}, {1, NAN, 2})}),
                     floats({1, 1, 1, 1}, {2})));
}

TEST(Graph, TakesTheLastOfARepeatedAttribute) {
  const Network network =
      read_graph(placeholder("x") + node("y", "LeakyRelu", {"x"},
                                         attribute("alpha", "f: 2") + attribute("alpha", "f: 3")));
  EXPECT_TRUE(agrees(first_output(network, {floats({1}, {-1})}), floats({1}, {-3})));
}

TEST(Graph, DropsANegativeSegmentIdAndRefusesOnePastTheLast) {
  const Network network = read_graph(placeholder("x") + placeholder("ids", "DT_INT64") +
                                         constant("count", "dtype: DT_INT32 int_val: 2") +
                                         node("y", "UnsortedSegmentSum", {"x", "ids", "count"}),
                                     {.shapes = {{"x", {2}}, {"ids", {2}}}});
  const Tensor x = floats({2}, {3, 4});
  EXPECT_TRUE(agrees(first_output(network, {x, integers({2}, {-1, 1})}), floats({2}, {0, 4})));
  EXPECT_THROW(first_output(network, {x, integers({2}, {0, 2})}), Error);
}

TEST(Graph, RefusesACycleADanglingInputAndARepeatedName) {
  const std::string x = placeholder("x");
  EXPECT_REFUSED(read_graph(x + node("a", "Add", {"x", "b"}) + node("b", "Neg", {"a"})), "cycle");
  EXPECT_REFUSED(read_graph(x + node("y", "Add", {"x", "gone:1"})),
                 R"(node "y" (Add) reads "gone:1", which does not exist)");
  EXPECT_REFUSED(read_graph(x + x), R"(two nodes are named "x")");
}

TEST(Graph, ReadsALongChainThatIsListedBackwards) {
  constexpr int length = 100'000;
  std::string graph;
  for (int at = length; at > 0; --at) {
    graph +=
        node(text("n", at), at == 1 || at % 100 == 0 ? "Neg" : "Identity", {text("n", at - 1)});
  }
  EXPECT_TRUE(agrees(first_output(read_graph(graph + placeholder("n0")), {two}), floats({}, {-2})));
}

TEST(Graph, ListsEveryBlockerOnceAndOnlyWhereAnOutputNeedsIt) {
  const std::string graph =
      placeholder("x") + node("odd", "Frobnicate", {"x"}) + node("after", "LogicalNot", {"odd:2"}) +
      node("fine", "Neg", {"x", "^odd"}) + node("new", "Relu", {"x"}, attribute("slope", "f: 2"));
  EXPECT_THAT(ops::blockers(read_graph(graph).graph),
              ElementsAre(HasSubstr(R"(node "odd" (Frobnicate): this op is not supported)"),
                          HasSubstr(R"(the attribute "slope" is not supported)")));
  EXPECT_THAT(ops::blockers(read_graph(graph, {.outputs = {"fine:0"}}).graph), IsEmpty());
}

TEST(Graph, CanBeFedAfterAnUnsupportedNode) {
  const std::string graph = placeholder("file", "DT_STRING") +
                            node("sound", "DecodeWav", {"file"}) + node("y", "Neg", {"sound"});
  const Network network = read_graph(graph, {.shapes = {{"sound:0", {}}}});
  EXPECT_THAT(names_of(network.graph.inputs()), ElementsAre("sound"));
  EXPECT_TRUE(agrees(first_output(network, {two}), floats({}, {-2})));
}

TEST(Graph, FindsEveryPortOfItsLastNodesButNoAssertion) {
  const Network network =
      read_graph(placeholder("x") + placeholder("limit") + node("check", "Less", {"x", "limit"}) +
                 node("assert", "Assert", {"check"}) +
                 node("y", "Unpack", {"x", "^assert"}, attribute("num", "i: 2")));
  EXPECT_THAT(names_of(network.graph.outputs()), ElementsAre("y", "y:1"));
  EXPECT_THAT(names_of(network.graph.inputs()), ElementsAre("x"));
  EXPECT_THAT(network.unneeded_inputs, ElementsAre("limit"));
}

TEST(Graph, SetsATrainingFlagToInferenceUnlessItIsFed) {
  const std::string graph =
      placeholder("x") + placeholder("phase_train", "DT_BOOL") +
      node("switch", "Switch", {"x", "phase_train"}) + node("size", "Shape", {"switch:1"}) +
      node("noise", "StatelessRandomNormal", {"size", "size"}) + node("plain", "Neg", {"switch"}) +
      node("y", "Merge", {"plain", "noise"});
  const Network assumed = read_graph(graph);
  EXPECT_THAT(assumed.notes, ElementsAre(HasSubstr(R"("phase_train" is false)")));
  EXPECT_THAT(assumed.unneeded_inputs, IsEmpty());
  EXPECT_TRUE(agrees(first_output(assumed, {two}), floats({}, {-2})));
  EXPECT_TRUE(
      agrees(first_output(read_graph(graph, {.outputs = {"plain"}}), {two}), floats({}, {-2})));
  EXPECT_REFUSED(read_graph(graph, {.outputs = {"noise"}}), "branch that is not taken");

  const Network fed = read_graph(graph, {.shapes = {{"phase_train", {}}}});
  ASSERT_THAT(names_of(fed.graph.inputs()), ElementsAre("phase_train", "x"));
  EXPECT_THAT(ops::blockers(fed.graph), IsEmpty());
  EXPECT_TRUE(agrees(first_output(fed, {Tensor::of<bool>({}, {false}), two}), floats({}, {-2})));
  EXPECT_REFUSED(first_output(fed, {Tensor::of<bool>({}, {true}), two}), "stateless random op");
}

TEST(Graph, RefusesDropoutThatIsSwitchedOn) {
  const std::string graph =
      placeholder("keep") +
      constant("size", "dtype: DT_INT32 tensor_shape { dim { size: 1 } } int_val: 2") +
      node("noise", "RandomUniform", {"size"}) + node("sum", "Add", {"keep", "noise"}) +
      node("mask", "Floor", {"sum"});
  EXPECT_TRUE(agrees(first_output(read_graph(graph), {floats({}, {1})}), floats({2}, {1, 1})));
  EXPECT_REFUSED(first_output(read_graph(graph), {floats({}, {0.5})}), "dropout is switched on");
  EXPECT_THAT(ops::blockers(read_graph(graph, {.outputs = {"sum"}}).graph), IsEmpty());
}

TEST(Graph, RefusesAFunctionThatCallsItself) {
  EXPECT_REFUSED(read_graph(placeholder("x") + node("y", "again", {"x"}) + R"(library { function {
      signature { name: 'again' input_arg { name: 'a' } output_arg { name: 'b' } }
      node_def { name: 'call' op: 'again' input: 'a' } ret { key: 'b' value: 'call:b:0' } } })"),
                 "a function calls itself");
}

TEST(Graph, KeepsALoopThatChangesNothing) {
  const std::string frame = attribute("frame_name", "s: 'loop'");
  const Network network =
      read_graph(placeholder("go", "DT_BOOL") + node("enter", "Enter", {"go"}, frame) +
                 node("merge", "Merge", {"enter", "next"}) + node("test", "LoopCond", {"merge"}) +
                 node("switch", "Switch", {"merge", "test"}) +
                 node("next", "NextIteration", {"switch:1"}) + node("y", "Exit", {"switch"}));
  const Graph simple = simplify(network.graph);
  const Node* last = simple.producer(simple.outputs()[0].value);
  ASSERT_NE(last, nullptr);
  EXPECT_EQ(last->op.name(), "While");
}

TEST(Graph, RefusesALoopWithoutItsEnterOrItsCondition) {
  const std::string round = node("merge", "Merge", {"enter", "next"}) +
                            node("next", "NextIteration", {"merge"}) + node("y", "Neg", {"merge"});
  for (const std::string& enter : {node("enter", "Enter", {"x"}, attribute("frame_name", "s: 'a'")),
                                   node("enter", "Identity", {"x"})}) {
    EXPECT_REFUSED(read_graph(text(placeholder("x"), enter, round)),
                   R"(node "merge" (Merge) starts a loop that lacks)");
  }
}

TEST(Graph, DilatesAConvolutionBetweenSpaceToBatchAndBack) {
  const Network network = tensorflow::read(NETLIFT_FIXTURES "/tensorflow/windows/model.pb", {});
  const std::vector<int> uses = count_uses(network.graph);
  std::vector<Sizes> dilations;
  for (const Node& each : network.graph.nodes()) {
    const auto* conv = each.op.as<ops::Conv>();
    if (conv != nullptr && is_live(each, uses)) dilations.push_back(conv->window.dilations);
  }
  for (const Sizes& expected : {Sizes{2, 2}, Sizes{3, 2}, Sizes{1, 4}}) {
    EXPECT_THAT(dilations, Contains(expected));
  }
}

TEST(Graph, RefusesAnotherRankBetweenSpaceToBatchAndBack) {
  const std::string graph =
      node("x", "Placeholder", {},
           attribute("dtype", "type: DT_FLOAT") +
               attribute("shape", "shape { dim { size: 1 } dim { size: 2 } }")) +
      placeholder("pads", "DT_INT32") +
      constant("blocks", "dtype: DT_INT32 tensor_shape { dim { size: 1 } } int_val: 2") +
      constant("order", "dtype: DT_INT32 tensor_shape { dim { size: 3 } } int_val: [0, 2, 1]") +
      node("spread", "SpaceToBatchND", {"x", "blocks", "pads"}) +
      node("turned", "Transpose", {"spread", "order"}) +
      node("y", "BatchToSpaceND", {"turned", "blocks", "pads"});
  EXPECT_REFUSED(first_output(read_graph(graph), {counting({1, 2}), Tensor(DType::int32, {1, 2})}),
                 "does not suit the shape");
}

}  // namespace
}  // namespace netlift::test
