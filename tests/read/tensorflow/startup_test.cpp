// The initial values of variables: which checkpoint is read, and what the start-up op does.
#include "read/tensorflow/graphs.h"

namespace netlift::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A folder with checkpoints of the steps 0, 30 and 200, of which only the first has a graph. The
// model returns the step plus 0.5, which shows which checkpoint was read.
class TrainingFolder : public ::testing::Test {
 protected:
  TrainingFolder() {
    fs::copy(NETLIFT_FIXTURES "/tensorflow/checkpoint-folder/run", scratch_.folder());
  }

  float step_of(std::string_view model, std::string_view weights = {}) const {
    const Network network = tensorflow::read(
        scratch_ / model, {.weights = weights.empty() ? fs::path() : fs::path(scratch_ / weights)});
    return first_output(network, {floats({1}, {1})}).values<float>()[0] - 0.5F;
  }

  void list_as_latest(std::string_view path) const {
    scratch_.write("checkpoint", text("model_checkpoint_path: '", path, "'"));
  }

  const Scratch scratch_;
};

TEST_F(TrainingFolder, RunsItsLatestCheckpointOnTheGraphOfAnEarlierOne) {
  EXPECT_EQ(step_of(""), 200);
  EXPECT_EQ(step_of("checkpoint"), 200);
  EXPECT_EQ(step_of("model-0.meta", "."), 200);
  EXPECT_EQ(step_of("model-0.meta", "checkpoint"), 200);
}

TEST_F(TrainingFolder, RunsTheCheckpointThatIsNamed) {
  EXPECT_EQ(step_of("model-30.index"), 30);
  EXPECT_EQ(step_of("model-30.data-00000-of-00001"), 30);
  EXPECT_EQ(step_of("", "model-30.index"), 30);
  EXPECT_EQ(step_of("", "model-0.meta"), 0);
  EXPECT_EQ(step_of("model-0.meta"), 0);
}

TEST_F(TrainingFolder, FindsItsLatestCheckpointAfterBeingMoved) {
  for (const std::string_view path :
       {"/train/run/model-30", "../run/model-30", R"(C:\\run\\model-30)"}) {
    list_as_latest(path);
    EXPECT_EQ(step_of(""), 30) << path;
  }
}

TEST_F(TrainingFolder, IsRefusedUnlessItsLatestCheckpointIsKnownAndThere) {
  list_as_latest("model-900");
  EXPECT_REFUSED(step_of(""), R"(is "model-900", which is missing)");
  fs::remove(scratch_ / "checkpoint");
  EXPECT_REFUSED(step_of(""), "several checkpoints");
}

TEST_F(TrainingFolder, TakesTheLastGraphThatTheRunSavedBefore) {
  fs::copy(scratch_ / "model-0.meta", scratch_ / "model-30.meta");
  for (const char* other : {"model-0.meta", "model-900.meta", "other-100.meta"}) {
    scratch_.write(other, "not a graph");
  }
  EXPECT_EQ(step_of(""), 200);
}

TEST_F(TrainingFolder, GivesAGraphWithoutACheckpointOfItsOwnTheLatest) {
  fs::rename(scratch_ / "model-0.meta", scratch_ / "graph.meta");
  EXPECT_EQ(step_of("graph.meta"), 200);
}

std::string number(std::string_view name, double value) {
  return constant(name, text("dtype: DT_FLOAT float_val: ", value));
}

std::string variable(std::string_view name, std::string_view more = "") {
  return node(name, "VariableV2", {},
              text(attribute("dtype", "type: DT_FLOAT"), attribute("shape", "shape {}"), more));
}

std::string meta_graph(std::string_view tags, std::string_view nodes, std::string_view rest = "") {
  return text("meta_graphs { meta_info_def { tags: [", tags, "] } graph_def { ", nodes, " } ", rest,
              " }\n");
}

std::string listed(std::string_view key, std::string_view op) {
  return text("collection_def { key: '", key, "' value { node_list { value: '", op, "' } } }");
}

float answer_of(const std::string& model, const std::string& signature = "") {
  return first_output(read_graph(model, {.signature = signature, .outputs = {"y"}}))
      .values<float>()[0];
}

const std::string assignments = variable("w") + node("y", "Neg", {"w"}) + number("one", 1) +
                                number("two", 2) + node("to_one", "Assign", {"w", "one"}) +
                                node("to_two", "Assign", {"w", "two"});

TEST(Startup, RunsTheOpThatTensorFlowWould) {
  const std::string legacy = listed("legacy_init_op", "to_one");
  EXPECT_EQ(answer_of(meta_graph("'serve'", assignments, legacy)), -1);
  EXPECT_EQ(answer_of(meta_graph("'serve'", assignments,
                                 legacy + listed("saved_model_main_op", "to_two"))),
            -2);
  EXPECT_EQ(answer_of(meta_graph("'serve'", assignments, legacy + R"(signature_def {
      key: '__saved_model_init_op'
      value { outputs { key: '__saved_model_init_op' value { name: 'to_two' } } } })")),
            -2);
}

TEST(Startup, LeavesNoStateAndBlocksAVariableThatItCannotCompute) {
  const std::string nodes = assignments + node("drawn", "RandomUniform", {"size"}) +
                            constant("size", "dtype: DT_INT32 tensor_shape { dim { size: 0 } }") +
                            node("to_random", "Assign", {"w", "drawn"});
  const auto read = [&](std::string_view op) {
    return read_graph(meta_graph("'serve'", nodes, listed("saved_model_main_op", op)),
                      {.outputs = {"y"}});
  };
  EXPECT_THAT(read("to_one").graph.states(), IsEmpty());
  EXPECT_THAT(ops::blockers(read("to_random").graph),
              ElementsAre(HasSubstr("start-up op gives it a value that is not constant")));
  EXPECT_REFUSED(read("gone"), R"(start-up op "gone" does not exist)");
}

TEST(Startup, TakesNodesOfOneSharedNameForOneVariable) {
  const std::string nodes = variable("w") + variable("twin", attribute("shared_name", "s: 'w'")) +
                            node("y", "Neg", {"twin"}) + number("two", 2) +
                            node("set", "Assign", {"w", "two"});
  EXPECT_EQ(answer_of(meta_graph("'serve'", nodes, listed("legacy_init_op", "set"))), -2);
}

TEST(Tags, ChooseTheGraphForServingOrMustBeGiven) {
  const std::string model =
      meta_graph("'train'", number("y", 1)) + meta_graph("'serve', 'a'", number("y", 2));
  EXPECT_EQ(answer_of(model), 2);
  EXPECT_EQ(answer_of(model, "train:"), 1);
  const std::string tied = model + meta_graph("'serve', 'b'", number("y", 3));
  EXPECT_REFUSED(answer_of(tied), R"(the tags "a,serve" and "b,serve")");
  EXPECT_EQ(answer_of(tied, "b,serve:"), 3);
}

}  // namespace
}  // namespace netlift::test
