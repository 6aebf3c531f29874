#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

namespace netlift::files {

/// The content that a file had when it was opened, for reading at any later time and on any thread.
///
/// Reads go through a descriptor, so touching, renaming, replacing or deleting the file changes
/// nothing. Writing into the file itself does. Opening therefore takes a checksum of each block,
/// and a read fails if a block no longer matches. The file is never mapped, because a mapping
/// raises SIGBUS once the file is truncated.
class CheckedFile {
 public:
  /// Reads the file once, and fails if it changes meanwhile. A file of up to `max_copied_bytes` is
  /// copied into memory and closed. So is any file once CheckedFiles hold a quarter of the
  /// descriptors that the process may open.
  CheckedFile(std::filesystem::path path, std::uint64_t max_copied_bytes);
  ~CheckedFile();

  std::uint64_t size() const { return size_; }
  /// The content if it was copied into memory, and otherwise null.
  const std::byte* copy() const { return copy_.get(); }

  /// Fills `bytes` from `offset` on. They must lie within the file.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  class Descriptor;

  std::vector<std::uint64_t> read_checksums();
  void read_unchecked(std::uint64_t offset, std::span<std::byte> bytes) const;
  void read_blocks(std::uint64_t offset, std::span<std::byte> blocks) const;
  void require_unchanged(bool is_unchanged) const;

  std::filesystem::path path_;
  std::unique_ptr<Descriptor> descriptor_;
  std::uint64_t size_ = 0;
  std::vector<std::uint64_t> checksums_;
  std::shared_ptr<std::byte> copy_;
};

}  // namespace netlift::files
