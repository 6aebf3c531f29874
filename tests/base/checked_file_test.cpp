#include "base/files/checked_file.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <fstream>
#include <random>
#include <thread>

#include "base/files/file_range.h"
#include "base/host.h"
#include "support/error_kinds.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

class FileOnDisk : public ::testing::Test {
 protected:
  FileOnDisk() {
    std::minstd_rand random(1);
    for (char& byte : content_) byte = static_cast<char>(random());
    scratch_.write("file", content_);
  }

  FileRange open() const { return FileRange(std::make_shared<const CheckedFile>(path_, 0)); }

  // Changes one byte in place, and puts the modification time back.
  static void overwrite(const fs::path& path, std::streamoff offset, char byte) {
    const auto time = fs::last_write_time(path);
    std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(offset).put(byte);
    fs::last_write_time(path, time);
  }

  test::Scratch scratch_;
  const fs::path path_ = scratch_ / "file";
  std::string content_ = std::string(600'001, '\0');
};

TEST_F(FileOnDisk, GivesAnyRangeWhereverBlocksEnd) {
  const FileRange file = open();
  for (const std::size_t offset : {0, 1, 16'383, 16'384, 589'824, 600'000, 600'001}) {
    for (const std::size_t size : {0, 1, 16'384, 16'385, 300'000, 600'001}) {
      const std::string wanted = content_.substr(offset, size);
      EXPECT_TRUE(file.subrange(offset, wanted.size()).string() == wanted) << offset << ' ' << size;
    }
  }
  EXPECT_REFUSED(file.subrange(600'000, 2), "cut short");
  EXPECT_REFUSED(file.subrange(2, UINT64_MAX), "cut short");
}

TEST_F(FileOnDisk, OutlivesItsName) {
  const FileRange file = open();
  fs::last_write_time(path_, {});
  EXPECT_TRUE(file.string() == content_);
  fs::rename(scratch_.write("other", std::string(content_.size(), 'x')), path_);
  EXPECT_TRUE(file.string() == content_);
}

TEST_F(FileOnDisk, RefusesOnlyTheBytesThatWereOverwritten) {
  const FileRange file = open();
  overwrite(path_, 500'000, static_cast<char>(~content_[500'000]));
  EXPECT_REFUSED(file.string(), "has changed since it was opened");
  EXPECT_KIND(file.stream()->seekg(500'000).get(), ErrorKind::io);
  EXPECT_TRUE(file.subrange(0, 400'000).string() == content_.substr(0, 400'000));
  overwrite(path_, 500'000, content_[500'000]);
  EXPECT_TRUE(file.string() == content_);
  fs::resize_file(path_, 10);
  EXPECT_REFUSED(file.string(), "has changed since it was opened");
}

TEST_F(FileOnDisk, IsRefusedIfItIsWrittenWhileItIsOpened) {
  // The hook runs before each piece of the file is read. It rewrites a byte that has been read.
  static fs::path path;
  static int polls;
  path = path_;
  polls = 0;
  const Host host({.poll = [] {
    if (++polls == 2) overwrite(path, 0, static_cast<char>(~test::content_of(path)[0]));
  }});
  EXPECT_REFUSED(open(), "has changed");
}

TEST_F(FileOnDisk, ManyTakeOnlyAShareOfTheDescriptorsAndNoneSurvivesExec) {
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit low{64, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &low);
  std::vector<FileRange> files;
  EXPECT_NO_THROW(while (files.size() < 70) files.push_back(open()));
  setrlimit(RLIMIT_NOFILE, &usual);

  int held = 0;
  for (const fs::path& link : fs::directory_iterator("/proc/self/fd")) {
    if (std::error_code ignored; !fs::equivalent(link, path_, ignored)) continue;
    ++held;
    EXPECT_EQ(fcntl(std::stoi(link.filename()), F_GETFD), FD_CLOEXEC);
  }
  EXPECT_EQ(held, 16);
  fs::remove(path_);
  for (const FileRange& file : files) EXPECT_TRUE(file.string() == content_);
}

TEST_F(FileOnDisk, IsReadBySeveralThreadsAtOnce) {
  const FileRange file = open();
  std::vector<std::jthread> threads;
  for (const std::size_t offset : {0, 77, 200'000}) {
    threads.emplace_back([&, offset] {
      for (int round = 0; round < 20; ++round) {
        EXPECT_TRUE(file.subrange(offset, 300'000).string() == content_.substr(offset, 300'000));
      }
    });
  }
}

}  // namespace
}  // namespace netlift::files
