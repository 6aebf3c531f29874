// Parts of a file other than ops and attributes that can change the answer, and must not be
// skipped.
#include <algorithm>
#include <cmath>

#include "passes/rows.h"
#include "passes/simplify.h"
#include "read/tensorflow/graphs.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Unread, OperandOrKernelLabelBlocksItsNode) {
  const auto blockers = [](const std::string& last) {
    return ops::blockers(read_graph(placeholder("x") + last).graph);
  };
  EXPECT_THAT(blockers(node("y", "Neg", {"x", "x"})), ElementsAre(HasSubstr("its input 1")));
  EXPECT_THAT(blockers(node("y", "Neg", {"x"}, attribute("_kernel", "s: 'mine'"))),
              ElementsAre(HasSubstr(R"("_kernel" is not supported)")));
}

TEST(Unread, NameOfAnOutputIsNeverIgnored) {
  const auto calling = [](std::string_view op) {
    return read_graph(text(placeholder("x"), node("y", "outer", {"x"}), R"(library {
        function { signature { name: 'outer' input_arg { name: 'a' } output_arg { name: 'b' } }
          node_def { name: 'call' op: ')",
                           op, R"(' input: 'a' }
          node_def { name: 'less' op: 'Sub' input: ['call:negated:0', 'call:same:0'] }
          ret { key: 'b' value: 'less:z:0' } }
        function { signature { name: 'inner' input_arg { name: 'a' }
                               output_arg { name: 'same' } output_arg { name: 'negated' } }
          node_def { name: 'neg' op: 'Neg' input: 'a' }
          ret { key: 'same' value: 'a' } ret { key: 'negated' value: 'neg:y:0' } } })"));
  };
  EXPECT_TRUE(agrees(first_output(calling("inner"), {floats({}, {2})}), floats({}, {-4})));
  EXPECT_THAT(ops::blockers(calling("Neg").graph), ElementsAre(HasSubstr("order of its outputs")));
}

TEST(Unread, GraphOfAFutureFormatIsRefused) {
  EXPECT_REFUSED(read_graph(placeholder("x") + "versions { min_consumer: 99999 }"),
                 "needs version 99999");
}

TEST(TrainingFlag, IsRecognisedByTheWordsOfItsWholeName) {
  const auto is_input = [](const std::string& name) {
    const Network network =
        read_graph(placeholder(name, "DT_BOOL") + node("y", "LogicalNot", {name}));
    return !network.graph.inputs().empty();
  };
  for (const char* flag :
       {"is_training", "isTrain", "phase_train_1", "bn/keras_learning_phase", "TRAINING"}) {
    EXPECT_FALSE(is_input(flag)) << flag;
  }
  for (const char* other : {"apply_constraint", "pretrained", "trainable", "not_training",
                            "train_encoder", "train/use_skip", "learning"}) {
    EXPECT_TRUE(is_input(other)) << other;
  }
}

const std::string positive =
    constant("zero", "dtype: DT_FLOAT") + node("check", "Greater", {"x", "zero"});

void expect_only_positive(const Network& network, std::string_view message) {
  EXPECT_TRUE(agrees(first_output(network, {floats({}, {2})}), floats({}, {-2})));
  EXPECT_REFUSED(first_output(network, {floats({}, {-2})}), message);
}

TEST(Assertion, FailsTheRunWithItsReason) {
  expect_only_positive(
      read_graph(placeholder("x") + positive +
                 constant("why", "dtype: DT_STRING string_val: 'x <= 0'") +
                 node("assert", "Assert", {"check", "why"}) + node("y", "Neg", {"x", "^assert"})),
      R"("assert" (Assert) fails: x <= 0)");
  const Network checked = read_graph(placeholder("x") + node("y", "CheckNumerics", {"x"}));
  EXPECT_REFUSED(first_output(checked, {floats({}, {NAN})}), "finds NaN");
}

// A function that runs these nodes and returns its argument `a`.
std::string passing(std::string_view name, std::string_view nodes) {
  return text("function { signature { name: '", name,
              "' input_arg { name: 'a' } output_arg { name: 'b' } } ", nodes,
              " ret { key: 'b' value: 'a' } }");
}

std::string branching(std::string_view operand, std::string_view otherwise) {
  return text(placeholder("x"), positive,
              node("guard", "If", {"check", std::string(operand)},
                   attribute("then_branch", "func { name: 'fine' }") +
                       attribute("else_branch", "func { name: 'failing' }")),
              node("y", "Neg", {"x", "^guard"}), "library { ", passing("fine", ""),
              passing("failing", otherwise), " }");
}

TEST(Assertion, LeavesNoBranchBehindWhereOneOnlyGuardsIt) {
  const Network network =
      read_graph(branching("check", "node_def { name: 'assert' op: 'Assert' input: 'a' }"));
  expect_only_positive(network, "(Assert) fails");
  for (const Node& each : network.graph.nodes()) EXPECT_NE(each.op.name(), "If");
}

TEST(Assertion, IsCheckedOnlyInTheBranchThatIsTaken) {
  expect_only_positive(read_graph(branching("x", R"(node_def { name: 'odd' op: 'IsNan' input: 'a' }
                           node_def { name: 'assert' op: 'Assert' input: 'odd:y:0' })")),
                       "(Assert) fails");
}

// A loop that subtracts 2 from a value while it is positive. Its condition or its body asserts that
// the value is not `bad`.
Network checked_loop(bool checks_in_test, std::string_view bad) {
  const auto inputs = [](bool checks, std::vector<std::string> names) {
    if (checks) names.emplace_back("^assert");
    return names;
  };
  return read_graph(placeholder("x") + constant("zero", "dtype: DT_FLOAT") +
                        constant("bad", text("dtype: DT_FLOAT float_val: ", bad)) +
                        constant("step", "dtype: DT_FLOAT float_val: 2") +
                        node("enter", "Enter", {"x"}, attribute("frame_name", "s: 'loop'")) +
                        node("merge", "Merge", {"enter", "next"}) +
                        node("more", "Greater", inputs(checks_in_test, {"merge", "zero"})) +
                        node("test", "LoopCond", {"more"}) +
                        node("switch", "Switch", {"merge", "test"}) +
                        node("check", "NotEqual", {checks_in_test ? "merge" : "switch:1", "bad"}) +
                        node("assert", "Assert", {"check"}) +
                        node("less", "Sub", inputs(!checks_in_test, {"switch:1", "step"})) +
                        node("next", "NextIteration", {"less"}) + node("y", "Exit", {"switch"}),
                    {.outputs = {"y"}});
}

TEST(Assertion, IsCheckedInEveryIterationOfALoopAndItsCondition) {
  for (const bool checks_in_test : {false, true}) {
    const Network network = checked_loop(checks_in_test, "1");
    EXPECT_TRUE(agrees(first_output(network, {floats({}, {4})}), floats({}, {0})));
    EXPECT_REFUSED(first_output(network, {floats({}, {5})}), "(Assert) fails");
  }
}

TEST(Assertion, EndsALoopThatWouldNeverEndByItself) {
  EXPECT_REFUSED(first_output(checked_loop(false, "inf"), {floats({}, {INFINITY})}),
                 "(Assert) fails");
}

TEST(Assertion, OnEachElementLetsABatchBeSplit) {
  const Network network =
      read_graph(placeholder("x") + positive + constant("axis", "dtype: DT_INT32") +
                 node("all", "All", {"check", "axis"}) + node("assert", "Assert", {"all"}) +
                 node("y", "CheckNumerics", {"x", "^assert"}));
  EXPECT_TRUE(rows_are_independent(network.graph, std::vector<Sizes>{{}}));
}

TEST(Assertion, IsRemovedOnceTheShapesProveIt) {
  const Network network =
      read_graph(placeholder("x") +
                 node("y", "EnsureShape", {"x"}, attribute("shape", "shape { dim { size: 2 } }")));
  const auto is_check = [](const Node& each) { return each.op.name() == "Require"; };
  const auto checks_at = [&](std::int64_t size) {
    return std::ranges::any_of(specialize(network.graph, std::vector{Shape{size}}).nodes(),
                               is_check);
  };
  EXPECT_FALSE(checks_at(2));
  EXPECT_TRUE(checks_at(3));
}

TEST(Assertion, BeforeACutNeedsNoExtraInput) {
  const Network network =
      read_graph(placeholder("x") + positive + node("assert", "Assert", {"check"}) +
                     node("inner", "Neg", {"x", "^assert"}) + node("y", "Neg", {"inner"}),
                 {.shapes = {{"inner", {}}}});
  EXPECT_THAT(names_of(network.graph.inputs()), ElementsAre("inner"));
}

}  // namespace
}  // namespace netlift::test
