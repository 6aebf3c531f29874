#include "base/files/path.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include "base/fail.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

class MemoryStream : private std::streambuf, public std::istream {
 public:
  explicit MemoryStream(std::span<const std::byte> bytes) : std::istream(this) {
    // The cast is safe: std::streambuf never writes to its get area.
    char* start = const_cast<char*>(reinterpret_cast<const char*>(bytes.data()));
    setg(start, start, start + bytes.size());
  }

 private:
  std::streampos seekpos(std::streampos place, openmode /*which*/) override {
    if (place < 0 || place > egptr() - eback()) return -1;
    setg(eback(), eback() + std::streamoff(place), egptr());
    return place;
  }
};

}  // namespace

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

bool Path::is_file() const {
  std::error_code ignored;
  return is_in_memory() ? memory_->contains(key()) : fs::is_regular_file(name_, ignored);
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

std::span<const std::byte> Path::bytes_in_memory() const {
  const auto found = memory_->find(key());
  require(found != memory_->end(), ErrorKind::io, "there is no file ", string());
  return found->second;
}

std::uint64_t Path::size() const {
  if (is_in_memory()) return bytes_in_memory().size();
  std::error_code error;
  const std::uint64_t size = fs::file_size(name_, error);
  require(!error, ErrorKind::io, "cannot read ", string(), ": ", error.message());
  return size;
}

std::unique_ptr<std::istream> Path::stream() const {
  if (is_in_memory()) return std::make_unique<MemoryStream>(bytes_in_memory());
  return std::make_unique<std::ifstream>(name_, std::ios::binary);
}

std::string Path::peek(std::size_t count, std::uint64_t offset) const {
  if (!is_file()) return {};
  std::string bytes(count, '\0');
  const std::unique_ptr<std::istream> file = stream();
  file->seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file->gcount());
  return bytes;
}

void Path::use() const {
  if (used_files_ == nullptr || !is_file()) return;
  const fs::path whole = fs::absolute(name_);
  if (!used_files_->contains(whole)) used_files_->emplace(whole, stamp_of(whole));
}

std::unique_ptr<std::istream> Path::open() const {
  use();
  std::unique_ptr<std::istream> file = stream();
  if (!*file)
    fail(ErrorKind::io, "cannot open ", string(), ": ", std::generic_category().message(errno));
  return file;
}

std::string Path::read() const {
  const std::unique_ptr<std::istream> file = open();
  std::string bytes(size(), '\0');
  require(bool(file->read(bytes.data(), std::ssize(bytes))), ErrorKind::io, "cannot read ",
          string());
  return bytes;
}

std::optional<std::span<const std::byte>> Path::use_bytes_in_memory() const {
  use();
  return is_in_memory() ? std::optional(bytes_in_memory()) : std::nullopt;
}

}  // namespace netlift::files
