#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <istream>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files/stamp.h"

namespace netlift::files {

/// Files in memory, by their lexically normal names.
using Memory = std::map<std::string, std::span<const std::byte>>;

/// The files on disk that a load has used, each as it was then.
using Record = std::map<std::filesystem::path, Stamp>;

/// A file or a folder, on disk or in memory. It is the only way in which a reader reaches either,
/// so every format loads from memory, and netlift knows which files make up a model.
///
/// A path that is made from this one lies in the same place, and adds to the same record.
class Path {
 public:
  Path() = default;
  /// On disk, and unrecorded.
  template <std::convertible_to<std::filesystem::path> Name>
  Path(const Name& name) : name_(name) {}
  Path(std::filesystem::path name, Record& record) : name_(std::move(name)), record_(&record) {}
  Path(std::filesystem::path name, const Memory& memory)
      : name_(std::move(name)), memory_(&memory) {}

  const std::filesystem::path& name() const { return name_; }
  std::string string() const { return name_.string(); }
  std::filesystem::path filename() const { return name_.filename(); }
  std::filesystem::path stem() const { return name_.stem(); }
  std::filesystem::path extension() const { return name_.extension(); }
  bool empty() const { return name_.empty(); }

  /// Another path in the same place, such as that of LoadOptions::weights.
  Path at(std::filesystem::path name) const;
  Path operator/(const std::filesystem::path& name) const { return at(name_ / name); }
  Path parent() const { return at(name_.parent_path()); }
  Path with_extension(const std::string& extension) const;

  bool is_in_memory() const { return memory_ != nullptr; }
  bool is_file() const;
  bool is_folder() const;
  /// What a folder holds, in order of name; nothing if it cannot be listed.
  std::vector<Path> entries() const;
  std::uint64_t size() const;

  /// As many of `count` bytes from `offset` on as can be read, to tell what the file is.
  std::string peek(std::size_t count, std::uint64_t offset = 0) const;

  /// Counts the file as a part of the model, as the functions below do.
  void use() const;
  std::unique_ptr<std::istream> open() const;
  std::string read() const;
  /// For a library that does its own reading: the content if it is in memory, and else nothing.
  std::optional<std::span<const std::byte>> use_image() const;

 private:
  std::string key() const;
  std::span<const std::byte> image() const;
  std::unique_ptr<std::istream> stream() const;

  std::filesystem::path name_;
  const Memory* memory_ = nullptr;
  Record* record_ = nullptr;
};

}  // namespace netlift::files
