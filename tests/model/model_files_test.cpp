#include "support/cases.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift {
namespace {

namespace fs = std::filesystem;
using namespace test;
using ::testing::ElementsAre;

class Files : public ::testing::Test {
 protected:
  std::string copy(const std::string& fixture, const std::string& name) const {
    fs::create_directories(fs::path(scratch_ / name).parent_path());
    fs::copy(fixtures_ / fixture, scratch_ / name, fs::copy_options::recursive);
    return scratch_ / name;
  }

  static std::vector<std::string> names_in(const ModelFiles& files) {
    std::vector<std::string> names;
    for (const auto& [name, content] : files.contents) names.push_back(name);
    return names;
  }

  FileContent content(const std::string& fixture) const {
    const auto text = std::make_shared<std::string>(content_of(fixtures_ / fixture));
    return {std::as_bytes(std::span(*text)), text};
  }

  const fs::path fixtures_ = NETLIFT_FIXTURES;
  Scratch scratch_;
};

TEST_F(Files, TextMayStartWithAByteOrderMark) {
  for (const std::string name :
       {"keras/k2-sequential-json/model.json", "paddle3/json-lstm/model.json",
        "caffe2/pooling-text/predict_net.pbtxt",
        "tensorflow/saved-model-text/model/saved_model.pbtxt"}) {
    SCOPED_TRACE(name);
    copy(fs::path(name).parent_path(), fs::path(name).parent_path());
    const std::string marked = scratch_.write(name, "\xEF\xBB\xBF" + content_of(fixtures_ / name));
    EXPECT_EQ(Model::load(marked).json(), Model::load(fixtures_ / name).json());
  }
}

TEST_F(Files, AFolderStandsForTheOnlyModelInIt) {
  const std::string folder = copy("onnx/residual", "réseau 2");
  EXPECT_EQ(Model::load(folder).format(), "onnx");
  EXPECT_EQ(Model::from_files(Model::load(folder).read_files()).format(), "onnx");
  copy("keras/k2-sequential-h5/model.h5", "réseau 2/other.h5");
  EXPECT_REFUSED(Model::load(folder), "name one of \"model.onnx\" and \"other.h5\"");
}

TEST_F(Files, AnArchitectureBesideBareWeightsIsOneModel) {
  const std::string folder = copy("keras/k2-sequential-json", "net");
  const Case fixture = read_case("keras/k2-sequential-json");
  const auto& [name, expected] = fixture.calls[0].outputs[0];
  ModelFiles unnamed;
  unnamed.contents["b.json"] = content("keras/k2-sequential-json/model.json");
  unnamed.contents["a.h5"] = content("keras/k2-sequential-json/model.weights.h5");
  for (const Model& model :
       {Model::load(folder), Model::from_files(Model::load(folder).read_files()),
        Model::from_files(unnamed)}) {
    const Results results = Session(model).run(fixture.calls[0].inputs);
    EXPECT_TRUE(agrees(results[name], expected, fixture.tolerance));
  }
  // A whole model may have another architecture than the JSON beside it.
  unnamed.contents["a.h5"] = content("keras/k2-sequential-h5/model.h5");
  EXPECT_REFUSED(Model::from_files(unnamed), "name one of \"a.h5\" and \"b.json\"");
}

TEST_F(Files, AreThoseThatWereReadAndNoOthers) {
  const Model model = Model::load(fixtures_ / "onnx/encoder/model.onnx");
  EXPECT_THAT(model.paths(), ElementsAre(fixtures_ / "onnx/encoder/model.onnx",
                                         fixtures_ / "onnx/encoder/weights.bin"));
  EXPECT_THAT(names_in(Model::load(fixtures_ / "caffe2/nchw").read_files()),
              ElementsAre("nchw/init_net.pb", "nchw/predict_net.pb"));
}

TEST_F(Files, KeepAFoldersNameHoweverItWasWritten) {
  const std::string folder = copy("tensorflow/saved-model-stateful/model", "counter");
  for (const std::string& path : {folder, folder + "/", folder + "/.", folder + "/variables/.."}) {
    const ModelFiles files = Model::load(path).read_files();
    EXPECT_EQ(files.model, "counter");
    EXPECT_THAT(names_in(files), ElementsAre("counter/saved_model.pb",
                                             "counter/variables/variables.data-00000-of-00001",
                                             "counter/variables/variables.index"));
    EXPECT_TRUE(Model::from_files(files).has_weights());
  }
}

TEST_F(Files, GiveWeightsFromElsewhereAFolderOfTheirOwn) {
  const std::string graph = copy("tensorflow/checkpoint/model.ckpt.meta", "graph/weights");
  const std::string checkpoint = copy("tensorflow/checkpoint", "trained");
  for (const std::string& weights : {checkpoint, checkpoint + "/model.ckpt"}) {
    const ModelFiles files = Model::load(graph, {.weights = weights}).read_files();
    EXPECT_EQ(files.model, "weights");
    EXPECT_THAT(files.weights, ::testing::StartsWith("weights_/"));
    EXPECT_TRUE(Model::from_files(files).has_weights());
  }
}

TEST_F(Files, OfASmallModelOutliveAnyChange) {
  const std::string folder = copy("onnx/encoder", "encoder");
  const Model model = Model::load(folder + "/model.onnx");
  scratch_.write("encoder/weights.bin", "other");
  fs::remove(folder + "/model.onnx");
  const ModelFiles files = model.read_files();
  for (const std::string name : {"model.onnx", "weights.bin"}) {
    EXPECT_TRUE(
        std::ranges::equal(files.contents.at(name).bytes, content("onnx/encoder/" + name).bytes));
  }
}

TEST_F(Files, InMemoryNeedNoNameWhereThereIsOneModel) {
  const FileContent encoder = content("onnx/encoder/model.onnx");
  const FileContent data = content("onnx/encoder/weights.bin");
  EXPECT_EQ(Model::from_files({{{"e", encoder}, {"./weights.bin", data}}}).name(), "e");
  EXPECT_EQ(Model::from_files({{{"predict_net.pb", content("caffe2/nchw/predict_net.pb")},
                                {"init_net.pb", content("caffe2/nchw/init_net.pb")}}})
                .format(),
            "caffe2");
  EXPECT_REFUSED(Model::from_files({{{"a", encoder}, {"b", encoder}}}), R"(one of "a" and "b")");
  const Model model = Model::from_bytes(content("onnx/residual/model.onnx").bytes);
  EXPECT_TRUE(model.paths().empty());
  EXPECT_REFUSED(model.read_files(), "not read from files on disk");
}

TEST_F(Files, InMemoryNeverReferToTheDisk) {
  const fs::path apart = fixtures_ / "tensorflow/checkpoint";
  const FileContent graph = content("tensorflow/checkpoint/model.ckpt.meta");
  EXPECT_REFUSED(Model::from_bytes(graph.bytes, {.weights = apart}), "none of the files is named");
  EXPECT_REFUSED(Model::from_files({{{"a", graph}}, apart.string()}), "none of the files is named");
  EXPECT_REFUSED(Model::from_bytes(content("onnx/encoder/model.onnx").bytes),
                 "\"weights.bin\" is missing");
  for (const char* name : {"", ".", "a/", "/a", "../a", "a/../../b"}) {
    EXPECT_REFUSED(Model::from_files({{{name, graph}}}), "must be a relative path") << name;
  }
  EXPECT_REFUSED(Model::from_files({{{"a", graph}, {"./a", graph}}}), "two files are named a");
  EXPECT_REFUSED(Model::from_files({}), "no files");
  EXPECT_REFUSED(Model::from_bytes({}), "model is empty");
}

}  // namespace
}  // namespace netlift
