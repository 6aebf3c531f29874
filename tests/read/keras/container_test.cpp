#include "base/fail.h"
#include "files.h"

namespace netlift::test {
namespace {

const std::string hdf5_model = fixture("keras/k2-sequential-h5/model.h5");
const std::string archive = fixture("keras/k3-sequential-archive/model.keras");
const std::string json_model = fixture("keras/k3-sequential-json/model.json");
const std::string bare_weights = fixture("keras/k3-sequential-json/model.weights.h5");

class Container : public ::testing::Test {
 protected:
  std::string refusal(const std::string& content) {
    return refusal_of([&] { keras::read(scratch.write("file", content), {}); });
  }

  std::string refusal_of_hdf5(const std::function<void(Hdf5Writer&)>& write) {
    const std::string path = scratch / "written";
    {
      Hdf5Writer file(path);
      write(file);
    }
    return refusal(content_of(path));
  }

  Scratch scratch;
};

using ::testing::HasSubstr;

TEST_F(Container, ContentTellsTheFormat) {
  for (const std::string& path : {hdf5_model, archive, json_model, bare_weights}) {
    EXPECT_TRUE(keras::recognizes(scratch.write("model.onnx", content_of(path)))) << path;
  }
  for (const char* content : {"", "{\"name\": 1}", "PK\3\4 some other archive"}) {
    EXPECT_FALSE(keras::recognizes(scratch.write("model.keras", content))) << content;
  }
  EXPECT_FALSE(keras::recognizes(scratch.folder()));
  EXPECT_FALSE(keras::recognizes(scratch / "absent"));
}

TEST_F(Container, AnUnpackedArchiveIsAModel) {
  scratch.write("config.json", content_of(json_model));
  scratch.write("model.weights.h5", content_of(bare_weights));
  for (const std::string& path : {scratch.folder().string(), scratch / "config.json"}) {
    for (const SourceLayer& layer : keras::read(path, {}).layers) {
      for (const SourceWeight& weight : layer.weights) EXPECT_TRUE(weight.values.has_values());
    }
  }
}

TEST_F(Container, SwappedOrMissingArchitectureAndWeightsAreExplained) {
  EXPECT_REFUSED(keras::read(bare_weights, {}), "only weights; give the architecture");
  EXPECT_REFUSED(keras::read(json_model, {.weights = json_model}),
                 "an architecture and no weights");
  EXPECT_REFUSED(keras::read(json_model, {.weights = scratch / "absent"}),
                 "absent: there is no such file");
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) { file.array("data", counting({2})); }),
              HasSubstr("not written by Keras"));
}

TEST_F(Container, ATruncatedFileIsRefusedWithoutPrinting) {
  ::testing::internal::CaptureStderr();
  for (const std::string& path : {hdf5_model, archive, json_model}) {
    const std::string content = content_of(path);
    for (std::size_t eighths = 1; eighths < 8; ++eighths) {
      EXPECT_THAT(refusal(content.substr(0, content.size() * eighths / 8)), HasSubstr("damaged"))
          << path;
    }
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Container, AChangedByteInAnArchivesWeightsIsNoticed) {
  std::string content = content_of(archive);
  content[content.find("\x89HDF") + 5000] ^= 1;
  EXPECT_THAT(refusal(content), HasSubstr("model.weights.h5 is damaged"));
}

TEST_F(Container, DeeplyNestedJsonIsRefused) {
  EXPECT_THAT(refusal("{\"class_name\": " + std::string(100000, '[')),
              HasSubstr("nested more than"));
}

TEST_F(Container, TheOptimizersStateIsNotRead) {
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) {
                file.declare("optimizer/moments", {100000, 100000});
              }),
              HasSubstr("not written by Keras"));
}

}  // namespace
}  // namespace netlift::test
