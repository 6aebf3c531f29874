#include "read/detect/zipped.h"

#include <algorithm>

#include "base/fail.h"
#include "base/files/model_file.h"
#include "base/files/zip_archive.h"

namespace netlift {
namespace {

// True for entries to leave out: the hidden metadata files that macOS adds, and names with "..",
// which would lead out of the archive.
bool is_hidden(const std::filesystem::path& name) {
  return std::ranges::any_of(name, [](const std::filesystem::path& part) {
    return part == "__MACOSX" || part.string().starts_with('.');
  });
}

}  // namespace

Unzipped::Unzipped(const files::Path& zip) {
  const files::ZipArchive archive(zip);
  archive.require_intact();
  for (const std::string& entry : archive.names()) {
    // PowerShell 5 writes backslashes.
    std::string spelled = entry;
    std::ranges::replace(spelled, '\\', '/');
    const auto name = std::filesystem::path(spelled).lexically_normal().relative_path();
    if (name.has_filename() && !is_hidden(name))
      memory_[name.generic_string()] = archive.read(entry);
  }
  require(!memory_.empty(), "the zip archive holds no files");
}

files::Path Unzipped::top() const {
  // The names are sorted, so the common prefix of the first and the last is common to all.
  const std::string& first = memory_.begin()->first;
  const std::string shared(first.begin(),
                           std::ranges::mismatch(first, memory_.rbegin()->first).in1);
  const std::size_t end = shared.rfind('/');
  return {end == std::string::npos ? "." : shared.substr(0, end), memory_};
}

files::Path Unzipped::weights(const files::Path& asked) {
  if (asked.empty()) return top().at({});
  for (const auto& [name, content] : memory_) {
    files::Path entry(name, memory_);
    if (entry.filename() == asked.filename() && !asked.is_file()) return entry;
  }
  files::require_content(asked);
  require(asked.is_file(), ErrorKind::bad_input,
          "a zip's weights must lie inside it or be one file; unpack it");
  const std::string name = (top() / asked.filename()).name().lexically_normal().generic_string();
  memory_[name] = asked.content();
  return {name, memory_};
}

}  // namespace netlift
