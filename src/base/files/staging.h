#pragma once

#include <filesystem>

namespace netlift::files {

/// A hidden temporary folder, private to this user. Files are written here and then renamed to
/// their destination, so that a failure never leaves a half-written file. The destructor removes
/// the folder and whatever is left in it.
class StagingFolder {
 public:
  /// Creates the folder inside `parent`, because a rename is atomic only within one file system.
  explicit StagingFolder(const std::filesystem::path& parent);
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Gives `file` the permissions of `other`, if that exists. The owner and group are copied too, as
/// far as this process is allowed to set them.
void copy_access(const std::filesystem::path& other, const std::filesystem::path& file);

/// Atomically renames a finished file to `place`. It inherits the permissions of any file there.
void move_into_place(const std::filesystem::path& file, const std::filesystem::path& place);

/// Installs handlers that remove every StagingFolder when a signal such as Ctrl-C ends the process.
/// Only a program's `main` may call this: a library must leave its host's signals alone.
void remove_staging_folders_on_signals();

}  // namespace netlift::files
