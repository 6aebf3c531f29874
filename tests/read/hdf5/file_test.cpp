#include "read/hdf5/file.h"

#include "base/fail.h"
#include "read/hdf5/writer.h"
#include "support/error_kinds.h"
#include "support/scratch.h"

namespace netlift::test {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

class Hdf5File : public ::testing::Test {
 protected:
  using Write = std::function<void(Hdf5Writer&)>;

  files::FileRange written(const Write& write) {
    const std::string path = scratch / "written";
    {
      Hdf5Writer file(path);
      write(file);
    }
    return files::Path(path).content();
  }

  std::string refusal_of_hdf5(const Write& write) {
    return refusal_of([&] { hdf5::read(written(write)); });
  }

  static void write_two_groups(Hdf5Writer& file) {
    file.array("kept/array", counting({2}));
    file.strings("kept", "note", {"first", "second"});
    file.array("other/array", counting({3}));
  }

  Scratch scratch;
};

TEST_F(Hdf5File, ReadsArraysAndAttributesOutsideTheSkippedGroups) {
  const hdf5::Content content =
      hdf5::read(written(write_two_groups),
                 [](const std::string& path, const auto&) { return path == "other"; });
  ASSERT_THAT(content.arrays, ElementsAre(Key("kept/array")));
  EXPECT_TRUE(agrees(content.arrays.at("kept/array").tensor(), counting({2})));
  EXPECT_EQ(content.attribute("kept", "note"), "first");
}

TEST_F(Hdf5File, ALargeArrayIsFoundBehindAUserBlockAndInsideAnotherFile) {
  const Tensor values = counting({100, 100});
  const std::string file = written([&](Hdf5Writer& out) { out.array("array", values); }).string();
  const files::FileRange outer =
      files::Path(scratch.write("outer", "odd" + std::string(512, ' ') + file)).content();
  for (const std::uint64_t start : {3, 515}) {
    const hdf5::Content content = hdf5::read(outer.subrange(start, outer.size() - start));
    EXPECT_TRUE(agrees(content.arrays.at("array").tensor(), values, 0));
  }
}

TEST_F(Hdf5File, ABigEndianArrayIsConverted) {
  const Tensor values = counting({10'000});
  const hdf5::Content content = hdf5::read(written([&](Hdf5Writer& out) {
    const hsize_t size = values.size();
    const hid_t space = H5Screate_simple(1, &size, nullptr);
    const hid_t array = H5Dcreate2(out.file(), "array", H5T_IEEE_F32BE, space, H5P_DEFAULT,
                                   H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(array, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.bytes().data());
    H5Dclose(array);
    H5Sclose(space);
  }));
  EXPECT_TRUE(agrees(content.arrays.at("array").tensor(), values, 0));
}

TEST_F(Hdf5File, DamageIsABadModelWhateverTheCallersScope) {
  const files::FileRange content = written(write_two_groups);
  const ErrorScope scope(ErrorKind::bad_input);
  EXPECT_EQ(kind_of([&] { hdf5::read(content.subrange(0, content.size() / 2)); }), "bad_model");
}

TEST_F(Hdf5File, AGroupThatContainsItselfIsRefused) {
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) {
                H5Lcreate_hard(file.file(), "/", file.file(), "itself", H5P_DEFAULT, H5P_DEFAULT);
              }),
              AnyOf(HasSubstr("nested more than"), HasSubstr("hold one another")));
}

TEST_F(Hdf5File, LinksAreNotFollowed) {
  const std::string other = scratch / "other.h5";
  EXPECT_THAT(refusal_of_hdf5([&](Hdf5Writer& file) {
                H5Lcreate_external(other.c_str(), "/layers", file.file(), "layers", H5P_DEFAULT,
                                   H5P_DEFAULT);
              }),
              HasSubstr("\"layers\" is an HDF5 link"));
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) {
                H5Lcreate_soft("/", file.file(), "layers", H5P_DEFAULT, H5P_DEFAULT);
              }),
              HasSubstr("\"layers\" is an HDF5 link"));
  EXPECT_EQ(kind_of([&] { hdf5::read(files::Path(scratch / "written").content()); }),
            "unsupported");
}

TEST_F(Hdf5File, ArraysMustLieInTheFileAndNeedNoPlugin) {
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

TEST_F(Hdf5File, AnArrayLargerThanItsFileIsNotAllocated) {
  EXPECT_THAT(refusal_of_hdf5([](Hdf5Writer& file) {
                file.declare("kernel", {100000, 100000});
              }),
              HasSubstr("more than the file holds"));
}

}  // namespace
}  // namespace netlift::test
