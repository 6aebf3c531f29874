#pragma once

#include <filesystem>

namespace netlift::files {

/// A hidden folder, private to this user, in which files are written before they take their real
/// names. It is removed with whatever is left in it when this object goes.
class DraftFolder {
 public:
  /// Makes it inside `parent`, so that a rename can move its files there. Fails with the cause.
  explicit DraftFolder(const std::filesystem::path& parent);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Gives a file the permissions of `other`, if that exists, and its owner and group where this
/// process may give them away.
void copy_access(const std::filesystem::path& other, const std::filesystem::path& file);

/// Renames a finished file to `place` in one step. It takes over the access of one that it
/// replaces.
void move_into_place(const std::filesystem::path& file, const std::filesystem::path& place);

/// Makes the signals that end this process, such as Ctrl-C's, remove every DraftFolder first. It is
/// for a program's `main`, since a library must leave its host's signals alone.
void remove_drafts_on_signals();

}  // namespace netlift::files
