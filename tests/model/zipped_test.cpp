#include <zip.h>

#include "support/cases.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;

class Zipped : public ::testing::Test {
 protected:
  using Entries = std::map<std::string, std::string>;

  // A fixture's model files, under names that start with `prefix`.
  static Entries entries_of(const Case& fixture, const std::string& prefix = "") {
    Entries entries;
    for (const auto& [name, content] :
         Model::load(fixture.model, fixture.options).read_files().contents) {
      entries[prefix + name].assign(reinterpret_cast<const char*>(content.bytes.data()),
                                    content.bytes.size());
    }
    return entries;
  }

  std::string zip_of(const Entries& entries) const {
    std::string path = scratch_ / "mon modèle (1).zip";
    zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, content] : entries) {
      zip_file_add(zip, name.c_str(), zip_source_buffer(zip, content.data(), content.size(), 0), 0);
    }
    EXPECT_EQ(zip_close(zip), 0);
    return path;
  }

  static void expect_answers(const Model& model, const Case& fixture) {
    const Results results = Session(model).run(fixture.calls[0].inputs);
    for (const auto& [name, expected] : fixture.calls[0].outputs) {
      EXPECT_TRUE(agrees(results[name], expected, fixture.tolerance)) << name;
    }
  }

  const Scratch scratch_;
};

TEST_F(Zipped, EveryFormatGivesItsFrameworksAnswers) {
  for (const char* name :
       {"keras/k2-sequential-h5", "keras/k3-sequential-archive", "tensorflow/checkpoint",
        "tensorflow/saved-model-text", "paddle3/json-lstm", "caffe2/products", "onnx/encoder"}) {
    const Case fixture = read_case(name);
    for (const std::string prefix : {"", "export/v2 é/"}) {
      SCOPED_TRACE(prefix + name);
      Entries entries = entries_of(fixture, prefix);
      entries["__MACOSX/._model"] = entries[prefix + ".DS_Store"] = "not a model";
      entries["README.txt"] = "Trained on Tuesday.";
      entries["sample.npy"] = "\x93NUMPY";
      expect_answers(Model::load(zip_of(entries)), fixture);
    }
  }
}

TEST_F(Zipped, WeightsMayLieInsideOrBeside) {
  const Case fixture = read_case("keras/k2-sequential-json");
  Entries entries = entries_of(fixture, "net\\");
  expect_answers(Model::load(zip_of(entries)), fixture);
  entries["net\\older.weights.h5"] = entries["net\\model.weights.h5"];
  EXPECT_REFUSED(Model::load(zip_of(entries)), "name it with options.weights");
  entries.erase("net\\older.weights.h5");
  const Model inside = Model::load(zip_of(entries), {.weights = "model.weights.h5"});
  expect_answers(inside, fixture);
  expect_answers(Model::from_files(inside.read_files()), fixture);
  entries.erase("net\\model.weights.h5");
  expect_answers(Model::load(zip_of(entries), fixture.options), fixture);
}

TEST_F(Zipped, SaysWhatIsWrong) {
  EXPECT_REFUSED(Model::load(zip_of({{"a.txt", "a"}, {"b.txt", "b"}})), "holds no model");
  EXPECT_REFUSED(Model::load(zip_of({{"m.tflite", "....TFL3"}})), "TensorFlow Lite");
  EXPECT_REFUSED(Model::load(zip_of({{"a.npy", "a"}, {"b.npy", "b"}})), "a NumPy file");
  const std::string path = zip_of({{"zeros", std::string(2 << 20, '\0')}});
  EXPECT_REFUSED(Model::load(path, {.limits = {.file = 1 << 20}}), "options.limits.file = SIZE");
  std::filesystem::resize_file(path, 100);
  EXPECT_REFUSED(Model::load(path), "damaged or cut short");
}

}  // namespace
}  // namespace netlift
