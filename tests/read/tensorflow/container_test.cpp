#include "read/tensorflow/graphs.h"
#include "support/error_kinds.h"

namespace netlift::test {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const fs::path fixtures = NETLIFT_FIXTURES "/tensorflow";
const fs::path stateful = fixtures / "saved-model-stateful" / "model";

class Checkpoint : public ::testing::Test {
 protected:
  Checkpoint() { fs::copy(fixtures / "checkpoint", scratch_.folder()); }

  Network read(std::string_view name = "model.ckpt.meta") const {
    return tensorflow::read(scratch_ / name, {});
  }

  void flip_byte(const std::string& name, std::size_t at) const {
    std::string content = content_of(scratch_ / name);
    content[at] = static_cast<char>(~content[at]);
    scratch_.write(name, content);
  }

  const Scratch scratch_;
  const std::string shard_ = "model.ckpt.data-00000-of-00002";
};

TEST_F(Checkpoint, IsOpenedByAnyOfItsFilesOrItsFolder) {
  for (const std::string& name : {std::string("model.ckpt.index"), shard_, std::string()}) {
    EXPECT_TRUE(tensorflow::recognizes(scratch_ / name)) << name;
    const Network network = read(name);
    EXPECT_THAT(names_of(network.graph.outputs()), ElementsAre("logits"));
    EXPECT_THAT(network.notes, ElementsAre(HasSubstr("also trains")));
  }
}

TEST_F(Checkpoint, IsTheLatestOfAFolder) {
  scratch_.write("earlier.meta", "not a graph");
  fs::copy(scratch_ / "model.ckpt.index", scratch_ / "earlier.index");
  EXPECT_REFUSED(read(""), "several checkpoints");
  scratch_.write("checkpoint", R"(model_checkpoint_path: "/training/model.ckpt")");
  EXPECT_EQ(read("").format, "tensorflow");
}

TEST_F(Checkpoint, IsRefusedIfAWeightIsDamaged) {
  flip_byte(shard_, 40);
  EXPECT_REFUSED(read(), "checksum does not match");
  EXPECT_KIND(read(), ErrorKind::bad_model);
}

TEST_F(Checkpoint, IsRefusedIfAShardIsShortOrMissing) {
  fs::resize_file(scratch_ / shard_, 10);
  EXPECT_REFUSED(read(), "is cut short");
  fs::remove(scratch_ / shard_);
  EXPECT_REFUSED(read(), "is missing");
  EXPECT_KIND(read(), ErrorKind::io);
}

TEST_F(Checkpoint, GivesTheSameAnswerOrNoneIfItsIndexIsDamaged) {
  const Tensor tokens = Tensor::of<std::int32_t>({2}, {3, 150});
  const Tensor expected = first_output(read(), {tokens});
  for (std::size_t at = 0; at < fs::file_size(scratch_ / "model.ckpt.index"); at += 7) {
    flip_byte("model.ckpt.index", at);
    const std::string refusal =
        refusal_of([&] { EXPECT_TRUE(agrees(first_output(read(), {tokens}), expected, 0)); });
    if (at == 0) {
      EXPECT_THAT(refusal, HasSubstr("model.ckpt.index: Corruption"));
    }
    flip_byte("model.ckpt.index", at);
  }
}

TEST_F(Checkpoint, CanLieElsewhereAndIsNeededOnlyToRun) {
  fs::remove(scratch_ / "model.ckpt.index");
  const Tensor tokens = Tensor::of<std::int32_t>({1}, {3});
  EXPECT_REFUSED(first_output(read(), {tokens}), "no weights");
  const Network network =
      tensorflow::read(scratch_ / "model.ckpt.meta", {.weights = fixtures / "checkpoint"});
  EXPECT_EQ(first_output(network, {tokens}).shape(), Sizes({1, 3}));
}

TEST_F(Checkpoint, IsNoModelWithoutItsGraph) {
  fs::remove(scratch_ / "model.ckpt.meta");
  EXPECT_REFUSED(read("model.ckpt.index"), "holds only weights");
}

TEST(SavedModel, RunsTheSignatureThatIsNamed) {
  const Network network = tensorflow::read(stateful, {.signature = "peek"});
  EXPECT_THAT(network.graph.states(), ::testing::IsEmpty());
  EXPECT_TRUE(agrees(first_output(network, {counting({1, 3})}), floats({1, 3}, {0, 0.5, 1})));
  EXPECT_REFUSED(tensorflow::read(stateful, {.signature = "peak"}), R"("peek")");
  EXPECT_KIND(tensorflow::read(stateful, {.signature = "peak"}), ErrorKind::bad_input);
}

TEST(SavedModel, CanBeCutInsideAFunction) {
  const Network network =
      tensorflow::read(stateful / "saved_model.pb", {.signature = "peek", .outputs = {"mul"}});
  EXPECT_TRUE(agrees(first_output(network, {counting({1, 3})}), floats({1, 3}, {0, 0.5, 1})));
}

TEST(SavedModel, IsRecognisedAndRefusedWhenCutShort) {
  const Scratch scratch;
  const std::string file =
      scratch.write("renamed", content_of(stateful / "saved_model.pb").substr(0, 900));
  EXPECT_TRUE(tensorflow::recognizes(file));
  EXPECT_REFUSED(tensorflow::read(file, {}), "the SavedModel is damaged or cut short");
}

TEST(Recognition, RejectsTheFilesOfOtherFormats) {
  for (const fs::path& path : fs::recursive_directory_iterator(NETLIFT_FIXTURES)) {
    if (path.lexically_relative(fixtures).begin()->string() != "..") continue;
    EXPECT_FALSE(tensorflow::recognizes(path)) << path;
  }
}

}  // namespace
}  // namespace netlift::test
