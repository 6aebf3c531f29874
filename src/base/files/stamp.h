#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace netlift::files {

/// A file's fingerprint, for noticing that it has changed. It is valid only within one process.
struct Stamp {
  std::uint64_t size = 0;
  /// A hash of the content for a small file, and the modification time for a large one.
  std::uint64_t hash_or_time = 0;

  bool operator==(const Stamp&) const = default;
};

Stamp stamp_of(const std::filesystem::path& file);

/// Reads a whole file. Fails if it no longer has this stamp.
std::string read_unchanged(const std::filesystem::path& file, const Stamp& stamp);

}  // namespace netlift::files
