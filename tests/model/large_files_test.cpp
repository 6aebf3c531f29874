#include "netlift/netlift.h"
#include "support/error_kinds.h"
#include "support/model_builder.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

namespace fs = std::filesystem;

// A model that is just too large to be copied into memory, in this format.
class LargeFile : public ::testing::TestWithParam<TargetFormat> {
 protected:
  static constexpr std::int64_t rows = 512;
  static constexpr std::int64_t kernel_bytes = 1 << 20;

  static bool is_onnx() { return GetParam() == TargetFormat::onnx; }

  // Writes the model into a new folder, and returns the file that has its weights. The first
  // output starts with the first element of the input times `factor`.
  fs::path write(const std::string& folder, float factor) const {
    ModelBuilder builder;
    const Wire x = builder.input("x", {batch, rows});
    std::vector<std::pair<std::string, Wire>> outputs;
    for (int index = 0; index < 17; ++index) {
      Tensor kernel(DType::float32, {rows, rows});
      kernel.values<float>()[0] = factor + static_cast<float>(index);
      outputs.emplace_back(text("y", index), builder.dense(text("y", index), x, kernel));
    }
    fs::create_directory(scratch_ / folder);
    const fs::path place = scratch_ / folder;
    convert(builder.finish(outputs), is_onnx() ? place / "model.onnx" : place, {.to = GetParam()});
    return place / (is_onnx() ? "model.onnx" : "inference.pdiparams");
  }

  static float factor_of(const Model& model) {
    Tensor x(DType::float32, {1, rows});
    x.values<float>()[0] = 1;
    return Session(model).run(x)[0].values<float>()[0];
  }

  const Scratch scratch_;
  const fs::path weights_ = write("live", 1);
  const fs::path path_ = scratch_ / "live";
};

TEST_P(LargeFile, IsLoadedWithoutItsWeights) {
  EXPECT_NO_THROW(Model::load(path_, {.limits = {.memory = kernel_bytes}}));
}

TEST_P(LargeFile, KeepsItsVersionWhenAnotherOfTheSameSizeAndTimeTakesItsName) {
  const Model model = Model::load(path_);
  const fs::path newer = write("new", 2);
  fs::last_write_time(newer, fs::last_write_time(weights_));
  fs::rename(newer, weights_);
  EXPECT_EQ(factor_of(Model::load(path_)), 2);
  fs::remove_all(scratch_ / "live");

  EXPECT_EQ(factor_of(model), 1);
  EXPECT_EQ(Session(model).run(Tensor(DType::float32, {0, rows}))[0].size(), 0);
  EXPECT_EQ(factor_of(Model::from_files(model.read_files())), 1);
  const auto has_kernel = [](const Layer& layer) { return layer.parameters == rows * rows; };
  const Tensor kernel = std::ranges::find_if(model.layers(), has_kernel)->weights[0].values();
  EXPECT_EQ(kernel.values<float>()[0], 1);
  convert(model, scratch_ / "converted.onnx");
  EXPECT_EQ(factor_of(Model::load(scratch_ / "converted.onnx")), 1);
}

TEST_P(LargeFile, IsNeverMixedWithWhatOverwritesIt) {
  const Model packed = Model::load(path_);
  const Model waiting = Model::load(path_);
  factor_of(packed);
  const auto time = fs::last_write_time(weights_);
  fs::copy_file(write("new", 2), weights_, fs::copy_options::overwrite_existing);
  fs::last_write_time(weights_, time);

  EXPECT_EQ(factor_of(packed), 1);
  EXPECT_KIND(packed.read_files(), ErrorKind::io);
  EXPECT_REFUSED(factor_of(waiting), "has changed since it was opened");
  fs::resize_file(weights_, 0);
  EXPECT_KIND(factor_of(waiting), ErrorKind::io);
}

INSTANTIATE_TEST_SUITE_P(Formats, LargeFile,
                         ::testing::Values(TargetFormat::onnx, TargetFormat::paddle));

}  // namespace
}  // namespace netlift::test
