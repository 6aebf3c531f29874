#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace netlift::files {

/// Tells, within one process, whether a file has changed.
struct Stamp {
  std::uint64_t size = 0;
  /// A hash of a small file, and the time of the last write to a large one.
  std::uint64_t mark = 0;

  bool operator==(const Stamp&) const = default;
};

Stamp stamp_of(const std::filesystem::path& file);

/// All of a file. Fails unless it still has this stamp.
std::string read_unchanged(const std::filesystem::path& file, const Stamp& stamp);

}  // namespace netlift::files
