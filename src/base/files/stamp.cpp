#include "base/files/stamp.h"

#include "base/fail.h"
#include "base/files/path.h"

namespace netlift::files {
namespace {

// A small file can be written, loaded and rewritten within one tick of the file system's clock, so
// its modification time proves nothing and it is hashed. Hashing a large file would slow each load.
constexpr std::uint64_t max_hashed_bytes = 4 << 20;

Stamp stamp_by_content(const std::string& content) {
  return {content.size(), std::hash<std::string>()(content)};
}

Stamp stamp_by_time(const std::filesystem::path& file) {
  const auto time = std::filesystem::last_write_time(file).time_since_epoch();
  return {Path(file).size(), static_cast<std::uint64_t>(time.count())};
}

}  // namespace

Stamp stamp_of(const std::filesystem::path& file) {
  const Path path(file);
  return path.size() <= max_hashed_bytes ? stamp_by_content(path.read()) : stamp_by_time(file);
}

std::string read_unchanged(const std::filesystem::path& file, const Stamp& stamp) {
  const Path path(file);
  require(path.is_file(), ErrorKind::io, file.string(),
          " has been removed since the model was loaded");
  std::string content = path.size() == stamp.size ? path.read() : "";
  const Stamp now =
      stamp.size <= max_hashed_bytes ? stamp_by_content(content) : stamp_by_time(file);
  require(now == stamp && path.size() == stamp.size, ErrorKind::io, file.string(),
          " has changed since the model was loaded; load it again");
  return content;
}

}  // namespace netlift::files
