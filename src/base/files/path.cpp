#include "base/files/path.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <system_error>

#include "base/fail.h"
#include "base/files/checked_file.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

// A model's files are copied into memory while they total no more than this. A small model then
// holds no descriptor, and survives even being overwritten in place.
constexpr std::uint64_t max_copied_model_bytes = 16 << 20;
// A file up to this size is not worth a descriptor in any model. A folder may hold thousands.
constexpr std::uint64_t max_small_file_bytes = 256 << 10;

}  // namespace

const FileRange& UsedFiles::use(const fs::path& name) {
  if (const FileRange* known = find(name)) return *known;
  const std::uint64_t room =
      max_copied_model_bytes - std::min(total_bytes_, max_copied_model_bytes);
  const FileRange content(std::make_shared<const CheckedFile>(
      fs::absolute(name), std::max(room, max_small_file_bytes)));
  total_bytes_ += content.size();
  return contents_[fs::absolute(name)] = content;
}

const FileRange* UsedFiles::find(const fs::path& name) const {
  const auto found = name.empty() ? contents_.end() : contents_.find(fs::absolute(name));
  return found == contents_.end() ? nullptr : &found->second;
}

Path Path::at(fs::path name) const {
  Path other = *this;
  other.name_ = std::move(name);
  return other;
}

Path Path::with_extension(const std::string& extension) const {
  return at(fs::path(name_).replace_extension(extension));
}

// The name under which MemoryFiles holds this path: no trailing slash, and empty for the root.
std::string Path::key() const {
  std::string key = name_.lexically_normal().generic_string();
  if (key.ends_with('/')) key.pop_back();
  return key == "." ? "" : key;
}

// The content of a file that is in memory or already open, and otherwise null.
const FileRange* Path::known_content() const {
  if (!is_in_memory()) return used_files_ == nullptr ? nullptr : used_files_->find(name_);
  const auto found = memory_->find(key());
  return found == memory_->end() ? nullptr : &found->second;
}

bool Path::is_file() const {
  std::error_code ignored;
  return known_content() != nullptr || (!is_in_memory() && fs::is_regular_file(name_, ignored));
}

bool Path::is_folder() const {
  std::error_code ignored;
  return is_in_memory() ? !entries().empty() : fs::is_directory(name_, ignored);
}

std::vector<Path> Path::entries() const {
  std::set<fs::path> names;
  if (is_in_memory()) {
    const std::string start = key().empty() ? "" : key() + '/';
    for (auto file = memory_->lower_bound(start);
         file != memory_->end() && file->first.starts_with(start); ++file) {
      names.insert(*fs::path(file->first.substr(start.size())).begin());
    }
  } else {
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(empty() ? "." : name_, ignored)) {
      names.insert(entry.filename());
    }
  }
  std::vector<Path> paths;
  for (const fs::path& name : names) paths.push_back(*this / name);
  return paths;
}

std::uint64_t Path::size() const {
  if (is_in_memory() || known_content() != nullptr) return content().size();
  std::error_code error;
  const std::uint64_t size = fs::file_size(name_, error);
  require(!error, ErrorKind::io, "cannot read ", string(), ": ", error.message());
  return size;
}

std::string Path::peek(std::size_t count, std::uint64_t offset) const {
  if (!is_file()) return {};
  const FileRange* known = known_content();
  const std::unique_ptr<std::istream> file =
      known != nullptr ? known->stream() : std::make_unique<std::ifstream>(name_, std::ios::binary);
  std::string bytes(count, '\0');
  file->seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file->gcount());
  return bytes;
}

void Path::use() const {
  if (used_files_ != nullptr && is_file()) used_files_->use(name_);
}

FileRange Path::content() const {
  if (const FileRange* known = known_content()) return *known;
  require(!is_in_memory(), ErrorKind::io, "there is no file ", string());
  return used_files_ != nullptr ? used_files_->use(name_) : UsedFiles().use(name_);
}

}  // namespace netlift::files
