#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>
#include <memory>
#include <span>
#include <string>

#include "netlift/files.h"

namespace netlift::files {

class CheckedFile;

/// Consecutive bytes of a file that is on disk or in memory. Copies share the file.
class FileRange {
 public:
  FileRange() = default;
  /// The whole of a file on disk.
  explicit FileRange(std::shared_ptr<const CheckedFile> file);
  /// The whole of a file in memory.
  explicit FileRange(FileContent content);

  std::uint64_t size() const { return size_; }
  /// True if the range may be kept after the load. Memory may be the caller's, or hold a whole
  /// unpacked archive, so whatever is needed from it has to be copied.
  bool is_from_disk() const { return file_ != nullptr; }

  /// Both fail if the part does not lie within this range.
  FileRange subrange(std::uint64_t offset, std::uint64_t size) const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

  /// All the bytes. They are not copied if they are in memory already.
  FileContent content() const;
  std::string string() const;
  /// A stream that can seek. A read that fails throws, and does not just set a flag.
  std::unique_ptr<std::istream> stream() const;

 private:
  void require_inside(std::uint64_t offset, std::uint64_t size) const;

  std::shared_ptr<const CheckedFile> file_;
  FileContent memory_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace netlift::files
