// A graph and its weights are two files, which must never come from two different models.
#include <thread>

#include "netlift/netlift.h"
#include "support/model_builder.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

using namespace test;
namespace fs = std::filesystem;

class ConvertedFiles : public ::testing::Test {
 protected:
  // A model with two outputs that both equal `number`: one from a weight in the data file, and one
  // from a constant in the graph's file.
  static Model model_of(double number) {
    ModelBuilder builder;
    const Wire x = builder.input("x", {1, 1});
    const Wire weight = builder.dense("dense", x, filled(DType::float32, {1, 300}, number));
    return builder.finish({{"weight", weight}, {"graph", x * number}});
  }

  static float number_in(const fs::path& path) {
    const Results results =
        Session(Model::load(path), {.threads = 1}).run({{"x", floats({1, 1}, {1})}});
    EXPECT_EQ(results[0].values<float>()[0], results[1].values<float>()[0]);
    return results[0].values<float>()[0];
  }

  std::int64_t file_count() const {
    return std::distance(fs::directory_iterator(scratch_.folder()), {});
  }

  const Scratch scratch_;
  const std::string file_ = scratch_ / "model.onnx";
  const ConvertOptions external_{.threads = 1, .external_data = true};
};

TEST_F(ConvertedFiles, AnEarlierGraphNeverFindsLaterWeights) {
  convert(model_of(2), file_, external_);
  for (const double number : {3, 4}) {
    // The earlier graph is what remains if the process is killed before its last rename, and what a
    // slow reader has already opened.
    const std::string earlier = content_of(file_);
    convert(model_of(number), file_, external_);
    EXPECT_EQ(number_in(file_), number);
    const std::string stale = scratch_.write("stale.onnx", earlier);
    EXPECT_REFUSED(number_in(stale), ".data");
  }
}

TEST_F(ConvertedFiles, ReplacedWeightsAreRemoved) {
  for (const double number : {2, 2, 3, 4}) {
    convert(model_of(number), file_, external_);
    EXPECT_EQ(fs::exists(file_ + ".data"), number == 2);
    EXPECT_EQ(file_count(), 2);
  }
  convert(model_of(5), file_);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(ConvertedFiles, AModelThatWasMovedAsideKeepsItsWeights) {
  convert(model_of(2), file_, external_);
  fs::rename(file_, scratch_ / "old.onnx");
  convert(model_of(3), file_, external_);
  convert(model_of(4), file_, external_);
  EXPECT_EQ(number_in(scratch_ / "old.onnx"), 2);
}

TEST_F(ConvertedFiles, NewWeightsAreAsPrivateAsTheOld) {
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  for (const fs::path& file : convert(model_of(2), file_, external_).files)
    fs::permissions(file, own);
  for (const fs::path& file : convert(model_of(3), file_, external_).files)
    EXPECT_EQ(fs::status(file).permissions(), own);
}

TEST_F(ConvertedFiles, TwoWritersLeaveOneOfTheirModels) {
  for (const ConvertOptions& options : {external_, {.to = TargetFormat::paddle, .threads = 1}}) {
    const std::string path = options.external_data ? file_ : scratch_ / "paddle";
    for (int round = 0; round < 10; ++round) {
      std::thread other([&] { convert(model_of(2), path, options); });
      convert(model_of(3), path, options);
      other.join();
      EXPECT_THAT(number_in(path), ::testing::AnyOf(2, 3));
    }
  }
  EXPECT_EQ(file_count(), 3);
}

}  // namespace
}  // namespace netlift
