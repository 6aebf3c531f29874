#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files/path.h"

struct zip;

namespace netlift::files {

/// Deflate's highest possible compression ratio. A file that claims more is damaged.
inline constexpr std::int64_t max_deflate_ratio = 1032;

bool is_zip(const Path& path);

/// A zip file that is open for reading. A damaged or truncated archive opens as one with no
/// entries, so that format detection can go on; `require_intact` reports the damage.
class ZipArchive {
 public:
  explicit ZipArchive(const Path& path);
  ~ZipArchive();

  void require_intact() const;
  bool has(const std::string& name) const;
  /// The names of its files, without its folders.
  std::vector<std::string> names() const;

  /// An entry's unpacked size. Fails if the archive is too small for that size to be true.
  std::uint64_t size_of(const std::string& name) const;
  /// An entry's content, after its checksum is verified. An entry that is stored uncompressed is a
  /// range of the archive, and any other is unpacked. Its size counts against the `file` limit.
  FileRange read(const std::string& name) const;

 private:
  struct Source;
  class Entry;

  std::optional<FileRange> find_stored(const std::string& name) const;

  std::unique_ptr<Source> source_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
};

}  // namespace netlift::files
