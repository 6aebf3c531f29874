#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <istream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/files/file_range.h"

namespace netlift::files {

/// Files in memory, by their lexically normal names.
using MemoryFiles = std::map<std::string, FileRange>;

/// The files on disk that a load has used. Each is opened once, so that all the reads of a load and
/// of the loaded model see one version of it.
class UsedFiles {
 public:
  /// The file's content, which is opened if this is its first use.
  const FileRange& use(const std::filesystem::path& name);
  /// Null if the file has not been used.
  const FileRange* find(const std::filesystem::path& name) const;
  /// By absolute path.
  const std::map<std::filesystem::path, FileRange>& contents() const { return contents_; }

 private:
  std::map<std::filesystem::path, FileRange> contents_;
  std::uint64_t total_bytes_ = 0;
};

/// A file or a folder, on disk or in memory. Readers reach files only through this class. That lets
/// every format load from memory, and tells netlift which files make up a model.
///
/// A path derived from this one refers to the same storage (the disk, or the same MemoryFiles) and
/// records its use in the same UsedFiles.
class Path {
 public:
  Path() = default;
  /// A path on disk whose use is not recorded.
  template <std::convertible_to<std::filesystem::path> Name>
  Path(const Name& name) : name_(name) {}
  Path(std::filesystem::path name, UsedFiles& used_files)
      : name_(std::move(name)), used_files_(&used_files) {}
  Path(std::filesystem::path name, const MemoryFiles& memory)
      : name_(std::move(name)), memory_(&memory) {}

  const std::filesystem::path& name() const { return name_; }
  std::string string() const { return name_.string(); }
  std::filesystem::path filename() const { return name_.filename(); }
  std::filesystem::path stem() const { return name_.stem(); }
  std::filesystem::path extension() const { return name_.extension(); }
  bool empty() const { return name_.empty(); }

  /// Another path in the same storage, such as that of LoadOptions::weights.
  Path at(std::filesystem::path name) const;
  Path operator/(const std::filesystem::path& name) const { return at(name_ / name); }
  Path parent() const { return at(name_.parent_path()); }
  Path with_extension(const std::string& extension) const;

  bool is_in_memory() const { return memory_ != nullptr; }
  bool is_file() const;
  bool is_folder() const;
  /// A folder's files and subfolders, sorted by name; empty if it cannot be listed.
  std::vector<Path> entries() const;
  std::uint64_t size() const;

  /// Up to `count` bytes at `offset`, for detecting the format. This does not count as a use.
  std::string peek(std::size_t count, std::uint64_t offset = 0) const;

  /// Records the file, if it is one, as a part of the model. The functions below do that too.
  void use() const;
  FileRange content() const;
  std::unique_ptr<std::istream> open() const { return content().stream(); }
  std::string read() const { return content().string(); }

 private:
  std::string key() const;
  const FileRange* known_content() const;

  std::filesystem::path name_;
  const MemoryFiles* memory_ = nullptr;
  UsedFiles* used_files_ = nullptr;
};

}  // namespace netlift::files
