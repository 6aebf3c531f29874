#include "base/files/staging.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <ostream>

#include "base/files/whole_file.h"
#include "netlift/error.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

void write_new(std::ostream& file) { file << "new"; }

TEST(ReplaceFile, KeepsTheModeOwnerAndGroup) {
  const test::Scratch scratch;
  const std::string path = scratch.write("out", "old");
  // Only root can give a file away. Anyone else checks that it stays their own.
  const bool is_given_away = chown(path.c_str(), 65534, 65533) == 0;
  chmod(path.c_str(), 0640);
  replace_file(path, write_new);
  struct stat status {};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(test::content_of(path), "new");
  EXPECT_EQ(status.st_mode & 0777U, 0640);
  EXPECT_EQ(status.st_uid, is_given_away ? 65534 : geteuid());
  EXPECT_EQ(status.st_gid, is_given_away ? 65533 : getegid());
}

TEST(ReplaceFile, LeavesOnlyTheOldFileWhenWritingFails) {
  const test::Scratch scratch;
  const std::string path = scratch.write("out", "old");
  EXPECT_REFUSED(replace_file(path, [](std::ostream&) { throw Error("no room"); }), "no room");
  EXPECT_EQ(test::content_of(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.folder()), {}), 1);
}

TEST(ReplaceFile, CanBeTriedBeforehand) {
  const test::Scratch scratch;
  require_replaceable(scratch / "out");
  EXPECT_TRUE(fs::is_empty(scratch.folder()));
  EXPECT_REFUSED(require_replaceable(scratch / "missing/out"), "cannot write in");
  EXPECT_REFUSED(require_replaceable(scratch.folder()), "not a plain file");
}

void write_until_signal(const fs::path& folder, int signal) {
  std::signal(signal, SIG_DFL);
  remove_staging_folders_on_signals();
  const StagingFolder draft(folder);
  fs::create_directory(draft.path() / "model");
  replace_file(draft.path() / "model/weights", [&](std::ostream&) { std::raise(signal); });
}

TEST(StagingFolder, IsRemovedWhenASignalEndsTheProcess) {
  const test::Scratch scratch;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    EXPECT_EXIT(write_until_signal(scratch.folder(), signal), testing::KilledBySignal(signal), "");
    EXPECT_TRUE(fs::is_empty(scratch.folder()));
  }
}

}  // namespace
}  // namespace netlift::files
