#include <filesystem>

#include "cli/command.h"
#include "data/load.h"
#include "data/picture.h"
#include "data/text_arrays.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tensor/fail.h"

namespace netlift::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class ManyExamples : public ::testing::Test {
 protected:
  // A Keras model of these layers, which need no weights.
  std::string model(const std::string& shape, const std::string& layer = "Activation",
                    const std::string& settings = R"("activation": "relu")") const {
    return scratch_.write("model.json",
                          text(R"({"class_name": "Sequential", "keras_version": "2.15.0", "config":
        {"name": "s", "layers": [{"class_name": ")",
                               layer, R"(", "config": {"name": "y",
        "batch_input_shape": )",
                               shape, ", ", settings, "}}]}}"));
  }
  std::string table(std::string_view content) const { return scratch_.write("in.csv", content); }
  static Tensor array(const std::string& path) { return std::get<Tensor>(data::load(path)); }
  static Tensor pixels(const std::string& path) {
    return std::get<data::Picture>(data::load(path)).pixels;
  }

  const Scratch scratch_;
};

TEST_F(ManyExamples, OneTableFeedsSeveralInputsAndGivesKerassAnswers) {
  const std::string folder = NETLIFT_FIXTURES "/keras/k3-activation-layers/";
  std::ostringstream content;
  data::CsvWriter(content).write(std::vector<NamedTensor>{{"b", array(folder + "in_1.npy")},
                                                          {"a", array(folder + "in_0.npy")}});
  output_of({"check", folder + "model.keras", "-i", table(content.str()), "--columns",
             "input_layer=a_0..A_4", "--columns", "input_layer_1=1..120", "--expect",
             "re_lu=" + folder + "out_0.npy"});
  EXPECT_THAT(refusal({"run", folder + "model.keras", "-i", scratch_ / "in.csv"}),
              HasSubstr("say --columns input_layer=COLUMNS"));
}

TEST_F(ManyExamples, CarriesIdsThroughAsText) {
  const std::string input = table("Sales\n\nid;x;who;y\n-7;1,5;=1+1;-2\n007;3;\"a;b\";4\n");
  EXPECT_EQ(output_of({"run", model("[null, 2]"), "-i", input}),
            "id,who,y_0,y_1\n-7,'=1+1,1.5,0\n007,\"a;b\",3,4\n");
  EXPECT_EQ(output_of({"run", model("[1, 2]"), "-i", input, "--columns", "Y,x", "--id-column", "1",
                       "--labels", scratch_.write("labels", "no\n@yes\n")}),
            "id,label,y_0,y_1\n-7,'@yes,0,1.5\n007,no,4,3\n");
  EXPECT_THAT(output_of({"run", model("[null, 2]"), "-i", input, "--json"}),
              HasSubstr(R"("ids": {"id": ["-7", "007"])"));
}

TEST_F(ManyExamples, NotesWhatMayNotBeMeant) {
  const auto notes = [&](std::string_view content) {
    const Outcome outcome = run_command({"run", model("[null, 2]"), "-i", table(content)});
    EXPECT_EQ(outcome.status, 0) << content;
    return outcome.err;
  };
  EXPECT_EQ(notes("\nx,y\n\n1,2\n3,4\n\n"), "");
  EXPECT_THAT(notes("x,y\n1,2\n,\n3,4\n"), HasSubstr("passed over 1 empty row"));
  EXPECT_THAT(notes("Customer_ID,x\n1,2\n"), HasSubstr("\"Customer_ID\" taken as input"));
  EXPECT_THAT(notes("n,x,y\n1,,2\n"), HasSubstr("which gets \"n\" and \"y\""));
}

TEST_F(ManyExamples, JoinsBatchesAndKeepsTheOldFileAfterABadCell) {
  std::string content;
  for (int row = 0; row < 1000; ++row) content += text(2 * row, "\t", 2 * row + 1, "\n");
  output_of({"run", model("[null, 2]"), "-i", table(content), "-o", scratch_ / "out.npy"});
  EXPECT_TRUE(agrees(array(scratch_ / "out.npy"), counting({1000, 2}), 0));

  const std::string old = scratch_.write("out.csv", "old");
  EXPECT_THAT(refusal({"run", model("[null, 2]"), "-i", table(content + "1\t1e39\n"), "-o", old}),
              HasSubstr("row 1001, column 2: 1e+39 does not fit the input's float32"));
  EXPECT_EQ(content_of(old), "old");
}

TEST_F(ManyExamples, GivesAModelThatMixesRowsTheWholeTable) {
  std::string content;
  for (int row = 0; row < 1024; ++row) content += "5\n";
  EXPECT_THAT(
      output_of({"run", model("[null, 1]", "Softmax", R"("axis": 0)"), "-i", table(content)}),
      StartsWith("y\n0.0009765625\n"));
}

TEST_F(ManyExamples, TakesATableAsOneSequenceOrSaysWhyItCannot) {
  const std::string input = table("x,y\n0,1\n2,3\n4,5\n");
  for (const std::string shape : {"[null, 3, 2]", "[null, null, 2]"}) {
    output_of({"run", model(shape), "-i", input, "-o", scratch_ / "out.npy"});
    EXPECT_TRUE(agrees(array(scratch_ / "out.npy"), counting({1, 3, 2}), 0));
  }
  EXPECT_THAT(refusal({"run", model("[null, 3]"), "-i", input}),
              HasSubstr(R"([?, 3], which 2 columns do not fit ("x" and "y"))"));
}

TEST_F(ManyExamples, ClassifiesAFolderOfPictures) {
  std::filesystem::create_directories(scratch_ / "in/deep");
  const std::string seven = content_of(NETLIFT_DEMO "/seven.png");
  for (const char* name : {"in/deep/b", "in/a.png", "in/.hidden.png"}) scratch_.write(name, seven);
  scratch_.write("in/notes.txt", "hello");
  const std::filesystem::path demo = NETLIFT_DEMO;
  const Outcome outcome =
      run_command({"run", demo / "digits.keras", "-i", scratch_ / "in", "--labels",
                   demo / "labels.txt", "-o", scratch_ / "out.csv"});
  EXPECT_THAT(outcome.err, HasSubstr("neither PNG nor JPEG: \"notes.txt\""));
  EXPECT_THAT(
      content_of(scratch_ / "out.csv"),
      ContainsRegex("^file,label,digit_0,[^\n]*\na.png,seven,[^\n]*\ndeep/b,seven,[^\n]*\n$"));
}

TEST_F(ManyExamples, WritesPicturesAsTheyWereRead) {
  const Tensor colours = counting({4, 5, 3}).cast(DType::uint8);
  std::filesystem::create_directory(scratch_ / "in");
  const std::string input = scratch_.write("in/a.png", data::png_of({colours}));
  const std::string same =
      model("[null, null, null, 3]", "Activation", R"("activation": "linear")");
  for (const std::string preset : {"none", "unit", "tf"}) {
    output_of({"run", same, "-i", input, "--preprocess", preset, "-o", scratch_ / "out.png"});
    EXPECT_TRUE(agrees(pixels(scratch_ / "out.png"), colours)) << preset;
  }
  output_of({"run", same, "-i", scratch_ / "in", "--bgr", "--scale", "2", "--range", "0,510", "-o",
             scratch_ / "out/"});
  EXPECT_TRUE(agrees(pixels(scratch_ / "out/a.png"), colours));
  EXPECT_THAT(refusal({"run", same, "-i", scratch_ / "in", "-o", scratch_ / "in/"}),
              HasSubstr("will not write over it"));
}

}  // namespace
}  // namespace netlift::test
