#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/files/path.h"
#include "netlift/files.h"

struct zip;

namespace netlift::files {

/// The most bytes that one byte of a deflate stream can stand for.
inline constexpr std::int64_t most_deflate_ratio = 1032;

bool is_zip(const Path& path);

/// A zip file, opened to be read. One that is damaged or cut short has no entries.
class ZipArchive {
 public:
  explicit ZipArchive(const Path& path);

  void require_intact() const;
  bool has(const std::string& name) const;
  /// Of its files, not its folders.
  std::vector<std::string> names() const;

  /// What an entry unpacks to. Fails if the archive could not hold that.
  std::uint64_t size_of(const std::string& name) const;
  /// An entry's bytes, which count against the limit of a file.
  FileContent read(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::uint64_t size_;
};

}  // namespace netlift::files
