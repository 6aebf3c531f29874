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

TEST_F(Container, APartInTheWrongPlaceSaysWhatToDo) {
  EXPECT_REFUSED(keras::read(bare_weights, {}), "only weights; give the architecture");
  EXPECT_REFUSED(keras::read(json_model, {.weights = json_model}),
                 "an architecture and no weights");
  EXPECT_REFUSED(keras::read(json_model, {.weights = scratch / "absent"}),
                 "absent: there is no such file");
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) { file.array("data", counting({2})); }),
              HasSubstr("not written by Keras"));
}

TEST_F(Container, AFileCutShortIsRefusedInSilence) {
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

TEST_F(Container, DeepNestingIsRefused) {
  EXPECT_THAT(refusal("{\"class_name\": " + std::string(100000, '[')),
              HasSubstr("nested more than"));
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) {
                H5Lcreate_hard(file.file(), "/", file.file(), "itself", H5P_DEFAULT, H5P_DEFAULT);
              }),
              ::testing::AnyOf(HasSubstr("nested more than"), HasSubstr("hold one another")));
}

TEST_F(Container, LinksAreNotFollowed) {
  const std::string other = scratch.write("other.h5", content_of(bare_weights));
  EXPECT_THAT(refusal_of_hdf5([&](Hdf5Writer& file) {
                H5Lcreate_external(other.c_str(), "/layers", file.file(), "layers", H5P_DEFAULT,
                                   H5P_DEFAULT);
              }),
              HasSubstr("\"layers\" is an HDF5 link"));
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) {
                H5Lcreate_soft("/", file.file(), "layers", H5P_DEFAULT, H5P_DEFAULT);
              }),
              HasSubstr("\"layers\" is an HDF5 link"));
}

TEST_F(Container, ArraysMustLieInTheFileAndNeedNoPlugin) {
  const auto refusal_of_storage = [&](const std::function<void(hid_t)>& set) {
    return refusal_of_hdf5([&](Hdf5Writer& file) {
      const hid_t storage = H5Pcreate(H5P_DATASET_CREATE);
      set(storage);
      file.declare("kernel", {4}, storage);
      H5Pclose(storage);
    });
  };
  const hsize_t size = 4;
  const std::string other = scratch.write("other", std::string(16, 'x'));
  EXPECT_THAT(
      refusal_of_storage([&](hid_t storage) { H5Pset_external(storage, other.c_str(), 0, 16); }),
      HasSubstr("kept in another file"));
  EXPECT_THAT(refusal_of_storage([&](hid_t storage) {
                const hid_t space = H5Screate_simple(1, &size, nullptr);
                H5Pset_virtual(storage, space, other.c_str(), "data", space);
                H5Sclose(space);
              }),
              HasSubstr("kept in another file"));
  EXPECT_THAT(refusal_of_storage([&](hid_t storage) {
                H5Pset_chunk(storage, 1, &size);
                H5Pset_filter(storage, 300, H5Z_FLAG_OPTIONAL, 0, nullptr);
              }),
              HasSubstr("HDF5 filter 300"));
}

TEST_F(Container, AnArrayLargerThanItsFileIsNotAllocated) {
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) {
                file.declare("kernel", {100000, 100000});
              }),
              HasSubstr("more than the file holds"));
}

}  // namespace
}  // namespace netlift::test
