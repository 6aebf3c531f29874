#pragma once

#include <filesystem>
#include <functional>

namespace netlift::files {

/// An exclusive lock on a folder, across processes, for work that reads a file and then replaces
/// it. Locking the file itself would not work, because the replacement is a different file, and a
/// separate lock file would be left behind by a crash.
class FolderLock {
 public:
  /// Blocks until it has the lock. If another holds the lock, calls `before_waiting` first.
  explicit FolderLock(const std::filesystem::path& folder,
                      const std::function<void()>& before_waiting = {});
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace netlift::files
