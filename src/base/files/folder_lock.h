#pragma once

#include <filesystem>
#include <functional>

namespace netlift::files {

/// While it lives, no other FolderLock on the folder does, in any process. It is for work that
/// reads a file and then replaces it. The file itself cannot carry the lock, since it is swapped
/// for another, and a lock file would be left behind by a crash.
class FolderLock {
 public:
  /// Waits for its turn, and calls `before_waiting` first if it has to.
  explicit FolderLock(const std::filesystem::path& folder,
                      const std::function<void()>& before_waiting = {});
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace netlift::files
