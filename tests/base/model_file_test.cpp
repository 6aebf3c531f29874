#include "base/files/model_file.h"

#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

TEST(ModelFile, NamesAFailedDownload) {
  const test::Scratch scratch;
  const auto check = [&](std::string_view content) {
    require_content(scratch.write("model", content));
  };
  EXPECT_REFUSED(check(""), "is empty");
  EXPECT_REFUSED(check("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
  EXPECT_REFUSED(check("\n\n<!DOCTYPE html>\n<html>"), "is an HTML page");
  EXPECT_REFUSED(check("<?xml version=\"1.0\"?><HTML>"), "is an HTML page");
  EXPECT_NO_THROW(check("name: \"<html>\""));
}

TEST(Companion, StaysInTheModelsFolder) {
  const test::Scratch scratch;
  fs::create_directory(scratch / "inner");
  const std::string model = scratch.write("inner/model", "model");
  const std::string weights = scratch.write("inner/weights", "weights");
  const std::string other = scratch.write("other", "other");
  fs::create_symlink(other, scratch / "inner/link");
  EXPECT_EQ(companion(model, "weights").string(), weights);
  EXPECT_TRUE(companion(model, "absent").empty());
  EXPECT_REFUSED(companion(model, "a/../../other"), "outside the model's folder");
  EXPECT_REFUSED(companion(model, other), "outside the model's folder");
  EXPECT_REFUSED(companion(model, "link"), "outside the model's folder");
}

TEST(Companion, MayLinkIntoTheSameFolderAsTheModel) {
  const test::Scratch scratch;
  fs::create_directory(scratch / "blobs");
  fs::create_directory(scratch / "snapshot");
  fs::create_symlink(scratch.write("blobs/1", "model"), scratch / "snapshot/model");
  fs::create_symlink(scratch.write("blobs/2", "weights"), scratch / "snapshot/weights");
  EXPECT_EQ(companion(scratch / "snapshot/model", "weights").read(), "weights");
}

TEST(Companion, MayLinkIntoTheSharedBlobsOfTheModelsHuggingFaceCache) {
  const test::Scratch scratch;
  for (const char* folder :
       {"hub/blobs/aa", "hub/blobs/bb", "hub/repo/blobs", "hub/repo/snapshot", "apart"})
    fs::create_directories(scratch / folder);
  const auto link = [&](const std::string& name, const std::string& blob) {
    if (blob != "repo/blobs/")
      fs::create_symlink(scratch / ("hub/" + blob + name), scratch / ("hub/repo/blobs/" + name));
    scratch.write("hub/" + blob + name, name);
    fs::create_symlink("../blobs/" + name, scratch / ("hub/repo/snapshot/" + name));
    return scratch / ("hub/repo/snapshot/" + name);
  };
  const std::string model = link("model", "blobs/aa/");
  link("large", "blobs/bb/");
  const std::string small = link("small", "repo/blobs/");
  EXPECT_EQ(companion(model, "small").read(), "small");
  EXPECT_REFUSED(companion(model, "large"), "outside the model's folder");
  scratch.write("hub/blobs/.huggingface-shared-blobs", "1\n");
  EXPECT_EQ(companion(model, "large").read(), "large");
  EXPECT_EQ(companion(small, "large").read(), "large");
  fs::create_symlink(scratch / "hub/blobs/bb/large", scratch / "apart/large");
  EXPECT_REFUSED(companion(scratch.write("apart/model", "model"), "large"),
                 "outside the model's folder");
}

}  // namespace
}  // namespace netlift::files
