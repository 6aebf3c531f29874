#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/files/path.h"
#include "netlift/files.h"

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

  void require_intact() const;
  bool has(const std::string& name) const;
  /// The names of its files, without its folders.
  std::vector<std::string> names() const;

  /// An entry's unpacked size. Fails if the archive is too small for that size to be true.
  std::uint64_t size_of(const std::string& name) const;
  /// Unpacks an entry. Its size counts against the Budget's `file` limit.
  FileContent read(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::uint64_t size_;
};

}  // namespace netlift::files
