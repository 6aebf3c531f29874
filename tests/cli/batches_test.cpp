#include <filesystem>

#include "base/fail.h"
#include "cli/command.h"
#include "io/load.h"
#include "io/pictures/picture.h"
#include "io/save.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tensor/elements.h"

namespace netlift::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class ManyExamples : public ::testing::Test {
 protected:
  std::string model(const std::string& shape, const std::string& layer = "Activation",
                    const std::string& settings = R"("activation": "relu")") const {
    return write_model(scratch_ / "model.json", shape, layer, settings);
  }
  std::string table(std::string_view content) const { return scratch_.write("in.csv", content); }
  static Tensor array(const std::string& path) { return std::get<Tensor>(io::load(path)); }
  static Tensor pixels(const std::string& path) {
    return std::get<io::Picture>(io::load(path)).pixels;
  }

  const Scratch scratch_;
};

TEST_F(ManyExamples, OneTableFeedsSeveralInputsAndGivesKerassAnswers) {
  const std::string folder = NETLIFT_FIXTURES "/keras/k3-activation-layers/";
  std::ostringstream content;
  io::CsvWriter(content).write(std::vector<NamedTensor>{{"b", array(folder + "in_1.npy")},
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
  EXPECT_THAT(notes("x,y,score\n1,2,\n"), HasSubstr("which gets \"x\" and \"y\""));
}

TEST_F(ManyExamples, NeverFeedsAnIdUnasked) {
  const std::string two = model("[null, 2]");
  for (const char* name :
       {"Customer_ID", "PassengerId", "userid", "index", "id_client", "order no", "RowNumber",
        "No.", "Unnamed: 0.1", "SK_ID_CURR", "IDNumber", "houseid", "Sample code number"}) {
    EXPECT_EQ(output_of({"run", two, "-i", table(text("x,", name, ",y\n1,7,2\n"))}),
              text(name, ",y_0,y_1\n7,1,2\n"));
    EXPECT_THAT(refusal({"run", two, "-i", table(text(name, ",x\n7,1\n"))}),
                HasSubstr("looks like an id is not fed unasked"));
    EXPECT_EQ(output_of({"run", two, "-i", scratch_ / "in.csv", "--columns", "1,2"}),
              "y_0,y_1\n7,1\n");
  }
  for (const char* name : {"acid", "heat index", "NO", "valid", "width", "number of rooms", "humid",
                           "paid", "grid", "key", "has_id", "site index"}) {
    EXPECT_EQ(output_of({"run", two, "-i", table(text(name, ",x\n7,1\n"))}), "y_0,y_1\n7,1\n");
  }
  EXPECT_THAT(refusal({"run", model("[null, 1]"), "-i", table("id\n7\n")}), HasSubstr("--columns"));
}

TEST_F(ManyExamples, RefusesAFolderThatItCannotWriteBeforeScoring) {
  // Not even root can make a file there. The bad row would be found while scoring.
  EXPECT_THAT(
      refusal({"run", model("[null, 1]"), "-i", table("x\n1\n2\nNA\n"), "-o", "/proc/y.npy"}),
      HasSubstr("cannot write in /proc"));
}

TEST_F(ManyExamples, RefusesToCloseTheGapOfAnEmptyColumn) {
  EXPECT_THAT(refusal({"run", model("[null, 2]"), "-i", table("n,x,y\n1,,2\n")}),
              HasSubstr("\"x\" has no values"));
}

TEST_F(ManyExamples, SaysThatItGuardsFormulasAndCanLeaveThem) {
  const std::string input = table("id,x\n-kq3Zx,1\n@ann,2\n");
  const Outcome guarded = run_command({"run", model("[null, 1]"), "-i", input});
  EXPECT_EQ(guarded.out, "id,y\n'-kq3Zx,1\n'@ann,2\n");
  EXPECT_THAT(guarded.err, ContainsRegex("-kq3Zx.*2 cells.*--exact-text"));
  output_of({"run", model("[null, 1]"), "-i", input, "--exact-text", "--json", "-o",
             scratch_ / "out.csv"});
  EXPECT_EQ(content_of(scratch_ / "out.csv"), "id,y\n-kq3Zx,1\n@ann,2\n");
}

TEST_F(ManyExamples, ATableAndItsLabelsEachHaveTheirOwnEncoding) {
  const std::string two = model("[null, 2]");
  const std::string input = table("name,a,b\nJos\xE9,1,0\n");
  const std::string expected = "name,label,y_0,y_1\nJosé,Bär,1,0\n";
  EXPECT_EQ(output_of({"run", two, "-i", input, "--encoding", "latin1", "--labels",
                       scratch_.write("a.txt", "Bär\nWolf")}),
            expected);
  EXPECT_EQ(output_of({"run", two, "-i", input, "--encoding", "latin1", "--labels",
                       scratch_.write("b.txt", "B\x84r\nWolf"), "--labels-encoding", "cp850"}),
            expected);
}

TEST_F(ManyExamples, KeepsTheBytesOfIdsOrAsksForTheirEncoding) {
  const std::string one = model("[null, 1]");
  const std::string input = table("name,x\nJos\xE9,1\n\"a\tb\",2\n");
  EXPECT_EQ(output_of({"run", one, "-i", input}), "name,y\nJos\xE9,1\n\"a\tb\",2\n");
  EXPECT_THAT(refusal({"run", one, "-i", input, "--json"}), HasSubstr("--encoding"));
  EXPECT_THAT(output_of({"run", one, "-i", input, "--json", "--encoding", "windows-1252"}),
              HasSubstr(R"("Jos\u00e9")"));
}

TEST_F(ManyExamples, RefusesOptionsThatWouldHaveNoEffect) {
  const std::string one = model("[1, 1]");
  const std::string json = scratch_.write("x.json", "[[1]]");
  EXPECT_THAT(refusal({"run", one, "-i", json, "--header", "no"}), HasSubstr("apply to tables"));
  EXPECT_THAT(refusal({"run", one, "-i", json, "--resize", "nearest"}), HasSubstr("to pictures"));
  EXPECT_THAT(refusal({"run", one, "-i", json, "--range", "0,1"}), HasSubstr("--range applies"));
  EXPECT_THAT(refusal({"run", one, "-i", table("x\n1\n"), "--columns", "y=x"}),
              HasSubstr("which no table feeds"));
  EXPECT_THAT(refusal({"bench", one, "--batch", "8"}), HasSubstr("--batch 8 needs a free batch"));
  EXPECT_THAT(refusal({"bench", model("[null, 1]"), "-i", json, "--batch", "8"}),
              HasSubstr("is [1, 1]"));
  EXPECT_THAT(output_of({"bench", one, "--batch", "8", "--runs", "1"}), HasSubstr("[8, 1]"));
}

TEST_F(ManyExamples, KeepsLongIntegersOrRoundsThemAsTheInputNeeds) {
  const std::string mixed = scratch_.write("x.json", "[[9007199254740993, 1.0]]");
  const auto of_dtype = [&](const char* dtype) {
    return model("[1, 2]", "InputLayer", text(R"("dtype": ")", dtype, '"'));
  };
  EXPECT_THAT(output_of({"run", of_dtype("int64"), "-i", mixed}), HasSubstr("9007199254740993"));
  EXPECT_THAT(refusal({"run", of_dtype("int64"), "-i",
                       scratch_.write("y.json", "[[9007199254740993.0, 1]]")}),
              HasSubstr("may have been rounded"));
  EXPECT_THAT(output_of({"run", of_dtype("float32"), "-i", mixed}), HasSubstr("9.0072e+15"));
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
  const std::string input = scratch_.write("in/a.png", io::encode_png({colours}));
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

TEST_F(ManyExamples, NamesEachPictureAfterItsOwnSource) {
  const auto grey = [](double level) { return filled(DType::uint8, {2, 2, 1}, level); };
  std::filesystem::create_directory(scratch_ / "in");
  for (double level = 50; const char* name : {"a.jpg", "a.png", "b.jpg"}) {
    scratch_.write(text("in/", name), io::encode_png({grey(level += 50)}));
  }
  const Outcome outcome = run_command({"run", model("[null, 2, 2, 1]"), "-i", scratch_ / "in",
                                       "--preprocess", "none", "-o", scratch_ / "out/"});
  EXPECT_THAT(outcome.err, HasSubstr(R"("a.jpg" is written as "a.jpg.png")"));
  for (double level = 50; const char* name : {"a.jpg.png", "a.png", "b.png"}) {
    EXPECT_TRUE(agrees(pixels(scratch_ / text("out/", name)), grey(level += 50))) << name;
  }
  output_of({"run", scratch_ / "model.json", "-i", scratch_ / "in/b.jpg", "--scale", "1", "-o",
             scratch_ / "one/"});
  EXPECT_TRUE(std::filesystem::exists(scratch_ / "one/b.png"));
}

TEST_F(ManyExamples, AsksForTheRangeOfPicturesThatItWouldSpoil) {
  std::filesystem::create_directory(scratch_ / "in");
  scratch_.write("in/a.png", io::encode_png({filled(DType::uint8, {2, 2, 1}, 1)}));
  const std::string bright =
      scratch_.write("in/b.png", io::encode_png({filled(DType::uint8, {2, 2, 1}, 200)}));
  const std::string same = model("[null, 2, 2, 1]");
  EXPECT_THAT(
      refusal({"run", same, "-i", scratch_ / "in", "--scale", "1", "-o", scratch_ / "out/"}),
      HasSubstr("unlike those of the first picture"));
  EXPECT_THAT(refusal({"run", same, "-i", bright, "--scale", "1/64", "-o", scratch_ / "b.png"}),
              HasSubstr("--range"));
}

}  // namespace
}  // namespace netlift::test
