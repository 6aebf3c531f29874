#include <nlohmann/json.hpp>
#include <random>

#include "base/fail.h"
#include "cli/command.h"
#include "io/pictures/picture.h"
#include "io/save.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using ::testing::HasSubstr;

class FitCommand : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;

  Outcome fit(Words words) const {
    words.insert(words.begin(), {"fit", "-o", model_});
    return run_command(words);
  }

  nlohmann::json fitted(Words words) const {
    words.emplace_back("--json");
    const Outcome outcome = fit(words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  }

  nlohmann::json ran(const std::string& input) const {
    const Outcome outcome = run_command({"run", model_, "--input", input, "--json"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  }

  void expect_refusal(const Words& words, const std::string& cause) const {
    const Outcome outcome = fit(words);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }

  // The kind follows from the width alone, and the price from both numbers.
  std::string write_fruit() const {
    std::string table = "id,width,kind,year,price\n";
    for (int row = 0; row < 60; ++row) {
      const int width = 10 * (row % 3) + row % 4;
      table += text(row, ",", width, ",", std::array{"plum", "apple", "melon"}[row % 3], ",",
                    2000 + row % 7, ",", 1000.5 + 30 * width + 100 * (row % 7), "\n");
    }
    return scratch_.write("fruit.csv", table);
  }

  // One stroke at a random place and with random ink, on a little noise.
  std::string write_stroke(const std::string& kind, const std::string& name) {
    Tensor pixels(DType::uint8, {8, 8, 1});
    for (std::uint8_t& pixel : pixels.values<std::uint8_t>()) pixel = random_() % 40;
    const std::size_t place = 1 + random_() % 6;
    for (std::size_t at = 0; at < 8; ++at) {
      const std::size_t row = kind == "flat" ? place : at;
      const std::size_t column = kind == "upright" ? place : kind == "flat" ? at : (at + place) % 8;
      pixels.values<std::uint8_t>()[8 * row + column] = 150 + random_() % 100;
    }
    std::filesystem::create_directories((scratch_.folder() / name).parent_path());
    return scratch_.write(name, io::encode_png({pixels}));
  }

  std::string write_strokes(int count) {
    for (const char* kind : {"flat", "slanted", "upright"}) {
      for (int index = 0; index < count; ++index) {
        write_stroke(kind, text("strokes/", kind, "/", index, ".png"));
      }
    }
    return scratch_ / "strokes";
  }

  std::string write_array(const std::string& name, const Tensor& array) const {
    io::save(scratch_ / name, std::array{NamedTensor{"array", array}});
    return scratch_ / name;
  }

  const Scratch scratch_;
  const std::string model_ = scratch_ / "model.onnx";
  const std::string fruit_ = write_fruit();
  const std::string digits_ = NETLIFT_DEMO "/digits.keras";
  std::mt19937 random_{1};
};

TEST_F(FitCommand, LearnsTextClassesAndRunPrintsTheirNames) {
  const auto report = fitted({"--data", fruit_, "--target", "kind", "--id-column", "price",
                              "--hidden", "8,8", "--epochs", "40", "--learning-rate", "0.03"});
  EXPECT_EQ(report["labels"], nlohmann::json({"apple", "melon", "plum"}));
  EXPECT_EQ(report["columns"], nlohmann::json({"width", "year"}));
  EXPECT_EQ(report["held_out"].size(), 12);
  EXPECT_EQ(report["epochs"][39]["validation"]["accuracy"], 1);

  const std::string row = write_array("row.npy", floats({2}, {21, 2003}));
  EXPECT_THAT(run_command({"run", model_, "--input", row}).out, HasSubstr("melon"));
  // The columns are found by name, in any order and among others.
  const auto top =
      ran(scratch_.write("new.csv", "year,weight,width\n2003,7,1\n2001,7,11\n"))["top"];
  EXPECT_EQ(top["dense_2"][0][0]["label"], "plum");
  EXPECT_EQ(top["dense_2"][1][0]["label"], "apple");
  const std::string other = scratch_.write("other.csv", "year,height\n2003,1\n");
  EXPECT_THAT(run_command({"run", model_, "--input", other}).err, HasSubstr("column \"width\""));
}

TEST_F(FitCommand, TakesFractionsAsQuantitiesAndAnswersInTheirUnits) {
  const auto report =
      fitted({"--data", fruit_, "--optimizer", "sgd", "--learning-rate", "0.1", "--epochs", "100"});
  EXPECT_LT(report["epochs"].back()["validation"]["rms_error"], 0.5);
  const auto outputs = ran(write_array("row.npy", floats({2}, {10, 2002})))["outputs"];
  EXPECT_NEAR(outputs["dense"][0][0].get<double>(), 1500.5, 0.5);
}

TEST_F(FitCommand, TakesWholeNumbersAsClassesInTheirOrderUnlessToldOtherwise) {
  const std::string table = scratch_.write("t.csv", "x;y\n0,5;10\n1,5;9\n2,5;-1\n3,5;10,0\n");
  EXPECT_EQ(fitted({"--data", table, "--epochs", "1"})["labels"],
            nlohmann::json({"-1", "9", "10"}));
  EXPECT_TRUE(
      fitted({"--data", table, "--epochs", "1", "--loss", "squared-error"})["labels"].empty());
}

TEST_F(FitCommand, NamesClassesAsTheTableSpellsThem) {
  const auto labels_of = [&](const std::string& table) {
    return fitted({"--data", scratch_.write("t.csv", table), "--epochs", "1"})["labels"];
  };
  EXPECT_EQ(labels_of("x,y\n1,True\n2,False\n3,TRUE\n"), nlohmann::json({"False", "True"}));
  EXPECT_EQ(labels_of("x,y\n1,10.0\n2,007\n3,10\n"), nlohmann::json({"007", "10"}));
  const std::string slip = scratch_.write("slip.csv", content_of(fruit_) + "60,1,plum.,2000,1\n");
  EXPECT_THAT(fit({"--data", slip, "--target", "kind", "--epochs", "1"}).err,
              HasSubstr("misspelt: \"plum.\""));
}

TEST_F(FitCommand, FeedsATrainedModelItsOwnColumnsAndCarriesIdsThrough) {
  fitted({"--data", fruit_, "--target", "kind", "--hidden", "4", "--epochs", "1"});
  const std::string table = scratch_.write(
      "new.csv", "id,price,year,age,width,label\n7,1000,2003,1,20,yes\n8,1200,2001,2,10,no\n");
  run_command({"run", model_, "--input", table, "-o", scratch_ / "out.csv"});
  EXPECT_THAT(content_of(scratch_ / "out.csv"), ::testing::StartsWith("id,label,dense_1_label,"));

  const std::string base = scratch_ / "base.onnx";
  std::filesystem::rename(model_, base);
  EXPECT_EQ(fitted({base, "--data", table, "--epochs", "1"})["columns"],
            nlohmann::json({"width", "year", "price"}));
}

TEST_F(FitCommand, RemembersColumnsThatHaveNoNamesByTheirPlaces) {
  const std::string table = scratch_.write("t.csv", "0,1.5,2\n1,2.5,0\n1,4,1\n0,0.5,7\n");
  fitted({"--data", table, "--target", "1", "--columns", "3,2", "--epochs", "1"});
  EXPECT_EQ(ran(table)["outputs"],
            ran(write_array("x.npy", floats({4, 2}, {2, 1.5, 0, 2.5, 1, 4, 7, 0.5})))["outputs"]);
  EXPECT_THAT(run_command({"run", model_, "--input", scratch_.write("u.csv", "1.5,2\n1,2\n")}).err,
              HasSubstr("give their order with --columns"));
}

TEST_F(FitCommand, ANewHeadKeepsHowItsBaseIsFed) {
  const std::string base = scratch_ / "base.onnx";
  fitted({"--data", scratch_.write("t.csv", "a,b,y\n1,5,0\n2,3,1\n"), "--hidden", "4"});
  std::filesystem::rename(model_, base);
  const std::string x = write_array("x.npy", floats({2, 2}, {1, 5, 2, 3}));
  fitted({base, "--data", x, "--target", write_array("y.npy", integers({2}, {0, 1}))});
  EXPECT_EQ(ran(scratch_.write("turned.csv", "b,a\n5,1\n3,2\n"))["outputs"], ran(x)["outputs"]);
}

TEST_F(FitCommand, APaddleProgramKeepsTheColumnsAndTheLabels) {
  fitted({"--data", scratch_.write("t.csv", "a,b,y\n1,5,no\n2,3,yes\n"), "--validation", "0"});
  output_of({"convert", model_, "--to", "paddle", "-o", scratch_ / "p"});
  EXPECT_THAT(output_of({"run", scratch_ / "p", "-i", scratch_.write("u.csv", "b,a\n5,1\n3,2\n")}),
              ::testing::ContainsRegex("\nno,.*\nyes,"));
}

TEST_F(FitCommand, ListsEveryLabelThatAppliesAndNoOther) {
  const std::string table =
      scratch_.write("t.csv", "p,q,A,B\n0,0,0,0\n0,1,0,1\n1,0,1,0\n1,1,1,1\n");
  fitted({"--data", table, "--target", "A,B", "--validation", "0", "--learning-rate", "0.1"});
  run_command({"run", model_, "--input", table, "-o", scratch_ / "out.csv"});
  EXPECT_THAT(content_of(scratch_ / "out.csv"),
              ::testing::MatchesRegex("label,A,B\n,[^\n]*\nB,[^\n]*\nA,[^\n]*\n[AB][|][AB],.*"));
}

TEST_F(FitCommand, HoldsOutAShareOfEachClass) {
  std::string rare = "x,y\n";
  for (int row = 0; row < 50; ++row) rare += text(row, ",c", std::min(row, 40) + 10, "\n");
  EXPECT_EQ(fitted({"--data", scratch_.write("t.csv", rare), "--epochs", "1"})["held_out"].size(),
            3);

  std::string one_hot = "x,A,B\n";
  for (int row = 0; row < 15; ++row) one_hot += text(row, row < 10 ? ",1,0\n" : ",0,1\n");
  for (const char* seed : {"1", "2", "3", "4", "5"}) {
    const std::vector<int> held_out =
        fitted({"--data", scratch_.write("u.csv", one_hot), "--target", "A,B", "--epochs", "1",
                "--seed", seed})["held_out"];
    EXPECT_THAT(held_out,
                ::testing::ElementsAre(::testing::Lt(10), ::testing::Lt(10), ::testing::Ge(10)));
  }
}

TEST_F(FitCommand, NotesClassesThatMayBeMistakes) {
  const auto notes = [&](const std::string& table) {
    return fit({"--data", scratch_.write("t.csv", table), "--epochs", "1", "--loss",
                "cross-entropy"})
        .err;
  };
  EXPECT_THAT(notes("x,y\n1,a\n2,A\n3,NA\n"), HasSubstr("\"A\" and \"a\" are different"));
  expect_refusal({"--data", scratch_ / "t.csv"}, "\"NA\" looks like a missing target");
  for (const char* folder : {"a/flat", "a/upright", "b/flat", "b/upright"}) {
    write_stroke("flat", text("set/", folder, "/0.png"));
  }
  EXPECT_THAT(fit({digits_, "--data", scratch_ / "set", "--epochs", "1"}).err,
              HasSubstr("every class holds the same folders"));
}

TEST_F(FitCommand, FindsPicturesInLinkedClassesAndInFoldersOfAClass) {
  const std::string strokes = write_strokes(1);
  write_stroke("flat", "strokes/flat/more/1.png");
  write_stroke("flat", "elsewhere/0.png");
  std::filesystem::create_directory_symlink(scratch_ / "elsewhere", strokes + "/linked");
  std::filesystem::create_directory(strokes + "/empty");
  const Outcome outcome = fit({digits_, "--data", strokes, "--epochs", "1", "--validation", "0"});
  EXPECT_THAT(outcome.out, HasSubstr("from 5 examples"));
  EXPECT_THAT(outcome.out, HasSubstr("\"linked\""));
  EXPECT_THAT(outcome.err, HasSubstr("\"empty\""));
  std::filesystem::create_directory_symlink(scratch_ / "elsewhere", strokes + "/flat/linked");
  EXPECT_EQ(fitted({digits_, "--data", strokes, "--epochs", "1"})["examples"], 6);
}

TEST_F(FitCommand, WritesTheSameFileFromTheSameSeedAndFromEachFormOfATable) {
  const auto file_from = [&](Words words) {
    words.insert(words.end(), {"--hidden", "4", "--epochs", "3"});
    fitted(words);
    return content_of(model_);
  };
  const std::string csv = scratch_.write("t.csv", "0,1.5,2\n1,2.5,0\n1,4,1\n0,0.5,7\n");
  const std::string row = write_array("row.npy", floats({2}, {1, 3}));
  file_from({"--data", csv, "--target", "1"});
  const auto from_csv = ran(row);
  const std::string npy =
      write_array("t.npy", floats({4, 3}, {0, 1.5, 2, 1, 2.5, 0, 1, 4, 1, 0, 0.5, 7}));
  const std::string first = file_from({"--data", npy, "--target", "1", "--threads", "3"});
  EXPECT_EQ(ran(row), from_csv);
  const std::string x = write_array("x.npy", floats({4, 2}, {1.5, 2, 2.5, 0, 4, 1, 0.5, 7}));
  const std::string y = write_array("y.npy", integers({4}, {0, 1, 1, 0}));
  EXPECT_EQ(file_from({"--data", x, "--target", y}), first);
  EXPECT_NE(file_from({"--data", x, "--target", y, "--seed", "1"}), first);
}

TEST_F(FitCommand, GivesTheDemoModelANewHeadFromFoldersOfPictures) {
  const auto report = fitted({digits_, "--data", write_strokes(25), "--epochs", "30"});
  EXPECT_EQ(report["epochs"].back()["validation"]["accuracy"], 1);
  for (const char* kind : {"flat", "slanted", "upright"}) {
    EXPECT_EQ(ran(write_stroke(kind, "new.png"))["top"]["dense"][0][0]["label"], kind);
  }
}

TEST_F(FitCommand, RemembersHowItResizedAndScalesArraysAsItDoesPictures) {
  fitted({digits_, "--data", write_strokes(2), "--epochs", "1", "--output", "pool", "--scale",
          "0.5", "--resize", "nearest", "--precision", "fp16"});
  const std::string picture = write_stroke("flat", "new.png");
  const Tensor pixels = io::decode_png(content_of(picture)).pixels;
  EXPECT_EQ(ran(picture), ran(write_array("pixels.npy", pixels)));
  const std::string large =
      scratch_.write("large.png", io::encode_png({Tensor(DType::uint8, {9, 9, 1})}));
  EXPECT_THAT(run_command({"run", model_, "--input", large}).err, HasSubstr("(nearest)"));
}

TEST_F(FitCommand, KeepsCodesApartThatAreAlikeAsNumbers) {
  const auto labels_of = [&](const Words& words) { return fitted(words)["labels"]; };
  const std::string codes = scratch_.write("t.csv", "x,y\n1,010\n2,10\n3,20\n4,10.0\n");
  EXPECT_EQ(labels_of({"--data", codes, "--epochs", "1"}), nlohmann::json({"010", "10", "20"}));
  EXPECT_EQ(labels_of({"--data", codes, "--epochs", "1", "--loss", "cross-entropy"}).size(), 3);
  EXPECT_EQ(labels_of({"--data",
                       scratch_.write("dotted.csv", "x,y\n1,1.10\n2,1.1\n3,01.1\n4,-01\n5,-1\n"),
                       "--epochs", "1", "--loss", "cross-entropy"}),
            nlohmann::json({"-01", "-1", "01.1", "1.1", "1.10"}));
  const nlohmann::json expected{"90071992547409930", "90071992547409931"};
  const std::string table =
      scratch_.write("u.csv", "x,y\n1,90071992547409930\n2,90071992547409931\n");
  EXPECT_EQ(labels_of({"--data", table, "--epochs", "1"}), expected);
  const std::string array =
      write_array("t.npy", integers({2, 2}, {1, 90071992547409930, 2, 90071992547409931}));
  EXPECT_EQ(labels_of({"--data", array, "--epochs", "1"}), expected);
}

TEST_F(FitCommand, AsksWhetherManyWholeNumbersAreClasses) {
  const auto table_of = [&](int rows, int first, int step, int count) {
    std::string table = "x,y\n";
    for (int row = 0; row < rows; ++row)
      table += text(row, ",", first + step * (row % count), "\n");
    return Words{"--data", scratch_.write("t.csv", table), "--epochs", "1"};
  };
  expect_refusal(table_of(8, 100000, 1250, 8), "--loss squared-error if they are quantities");
  expect_refusal(table_of(600, 18, 1, 60), "60 different whole numbers, from 18 to 77");
  EXPECT_EQ(fitted(table_of(600, 0, 1, 100))["labels"].size(), 100);
  EXPECT_EQ(fitted(table_of(60, 200, 101, 4))["labels"].size(), 4);
}

TEST_F(FitCommand, LearnsNothingFromIds) {
  const std::string table = scratch_.write("t.csv", "CustomerID,a,index,y\n7,1,0,0\n9,2,1,1\n");
  EXPECT_EQ(fitted({"--data", table, "--epochs", "1"})["columns"], nlohmann::json({"a"}));
  expect_refusal({"--data", table, "--columns", "1..3", "--id-column", "index"},
                 "and an --id-column");
  expect_refusal({"--data", scratch_.write("w.csv", "a,y,id\n1,0,0\n2,1,1\n")}, "with --target");
  // The stored column positions apply only to a table as wide as the one it was trained on.
  fitted({"--data", scratch_.write("u.csv", "1.5,2,0\n3,0.5,1\n"), "--epochs", "1"});
  EXPECT_EQ(ran(scratch_.write("v.csv", "id,a,b\n7,1,2\n"))["outputs"],
            ran(write_array("x.npy", floats({1, 2}, {1, 2})))["outputs"]);
}

TEST_F(FitCommand, KeepsToTheLimitOfMemory) {
  // The weights alone would fit, but not with their gradients and the optimiser's state.
  expect_refusal({"--data", fruit_, "--hidden", "400,400", "--limit", "memory=2M"},
                 "--limit memory=");
  std::string table = "x,y\n";
  for (int row = 0; row < 3000; ++row) table += "1,0\n2,1\n";
  expect_refusal({"--data", scratch_.write("t.csv", table), "--limit", "memory=16K"},
                 "--limit memory=");
}

TEST_F(FitCommand, StopsOnADivergingLossAndKeepsTheOldFile) {
  scratch_.write("model.onnx", "the old model");
  expect_refusal({"--data", fruit_, "--optimizer", "sgd", "--learning-rate", "100"},
                 "training diverged in epoch 1");
  expect_refusal({"--data", fruit_, "--optimizer", "sgd", "--learning-rate", "1e6", "--epochs", "1",
                  "--batch", "256"},
                 "training diverged in epoch 1");
  EXPECT_EQ(content_of(model_), "the old model");
}

TEST_F(FitCommand, NamesWhatIsWrongWithTheData) {
  expect_refusal({"--data", fruit_, "--target", "knd"}, "\"kind\"");
  expect_refusal({"--data", fruit_, "--columns", "width..price"}, "both an input and the target");
  expect_refusal({"--data", scratch_.write("a.csv", "x,y\n1,a\n2,\n3,b\n")}, "row 3, column \"y\"");
  expect_refusal({"--data", scratch_.write("b.csv", "x,y\n1,a\n2,a\n")}, "nothing to learn");
  expect_refusal({"--data", scratch_.write("c.csv", "x,y\n1,0\n1e99,1\n")},
                 "does not fit the input's float32");
  expect_refusal({"--data", write_array("x.npy", counting({3, 2})), "--target",
                  write_array("y.npy", counting({2}))},
                 "each example needs one target");
  expect_refusal({"--data", write_strokes(1)}, "pictures need a MODEL");
  std::filesystem::create_directory(scratch_ / "strokes/other");
  scratch_.write("strokes/other/0.webp", "RIFF");
  expect_refusal({digits_, "--data", scratch_ / "strokes"}, "would lack this class");
  write_stroke("flat", "set/train/flat/0.png");
  write_stroke("flat", "set/val/flat/0.png");
  expect_refusal({digits_, "--data", scratch_ / "set"}, "train holds classes");
  expect_refusal({"--data", scratch_.write("d.csv", "x,y\n1,0\n2,1\n3,1\n4,other\n")},
                 "say --loss cross-entropy");
  expect_refusal({"--data", fruit_, "--validation", "20"}, "such as 0.2");
  expect_refusal({"--data", fruit_, "--db", scratch_ / "models.db"}, "MODEL is required");
  expect_refusal({"--data", fruit_, "--activation", "tanh"}, "is for --hidden");
  expect_refusal({"--data", scratch_.write("e.csv", "x,y\n1,B\xE4r\n2,B\xF6r\n")}, "--encoding");
  EXPECT_FALSE(std::filesystem::exists(model_));
  EXPECT_THAT(run_command({"fit", "--data", fruit_, "-o", scratch_ / "e.csv"}).err,
              HasSubstr("ends in .onnx"));
  EXPECT_THAT(run_command({"fit", "--data", fruit_, "-o", fruit_}).err,
              HasSubstr("will not write"));
}

}  // namespace
}  // namespace netlift::test
