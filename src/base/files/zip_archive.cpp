#include "base/files/zip_archive.h"

#include <zip.h>

#include <algorithm>
#include <cerrno>
#include <exception>

#include "base/allocate.h"
#include "base/budget.h"
#include "base/fail.h"

namespace netlift::files {

// Lets libzip read a FileRange.
struct ZipArchive::Source {
  zip_t* open() {
    zip_source_t* source = zip_source_function_create(callback, this, nullptr);
    zip_t* zip = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, nullptr);
    if (zip == nullptr) zip_source_free(source);
    return zip;
  }

  // No exception may pass through libzip, so it is kept for `rethrow_read_error`.
  static zip_int64_t callback(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& source = *static_cast<Source*>(self);
    try {
      return source.answer(data, size, command);
    } catch (...) {
      source.read_error = std::current_exception();
      zip_error_set(&source.error, ZIP_ER_READ, EIO);
      return -1;
    }
  }

  zip_int64_t answer(void* data, zip_uint64_t size, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_OPEN: position = 0; return 0;
      case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(position);
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error, data, size);
      case ZIP_SOURCE_READ:
        size = std::min(size, range.size() - position);
        range.read(position, {static_cast<std::byte*>(data), size});
        position += size;
        return static_cast<zip_int64_t>(size);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t target =
            zip_source_seek_compute_offset(position, range.size(), data, size, &error);
        if (target >= 0) position = target;
        return target >= 0 ? 0 : -1;
      }
      case ZIP_SOURCE_STAT: {
        auto* status = static_cast<zip_stat_t*>(data);
        status->size = range.size();
        status->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      default: return 0;
    }
  }

  void rethrow_read_error() const {
    if (read_error) std::rethrow_exception(read_error);
  }

  FileRange range;
  std::uint64_t position = 0;
  zip_error_t error{};
  std::exception_ptr read_error;
};

// An entry that is open for reading from its start.
class ZipArchive::Entry {
 public:
  Entry(const ZipArchive& archive, const std::string& name)
      : source_(*archive.source_),
        name_(name),
        file_(zip_fopen(archive.zip_.get(), name.c_str(), 0), zip_fclose) {
    source_.rethrow_read_error();
    require(file_ != nullptr, "cannot read the archive's ", name, ": ",
            zip_strerror(archive.zip_.get()));
  }

  void read(std::span<std::byte> bytes) {
    require_read(zip_fread(file_.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  }

  // libzip verifies the checksum only when a read hits the end.
  void finish() {
    char past_end = 0;
    require_read(zip_fread(file_.get(), &past_end, 1) == 0);
  }

 private:
  void require_read(bool is_read) const {
    source_.rethrow_read_error();
    if (!is_read) fail("the archive's ", name_, " is damaged: ", zip_file_strerror(file_.get()));
  }

  const Source& source_;
  const std::string& name_;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
};

bool is_zip(const Path& path) { return path.peek(4) == "PK\3\4"; }

ZipArchive::ZipArchive(const Path& path)
    : source_(std::make_unique<Source>(Source{path.content()})),
      zip_(source_->open(), zip_discard) {
  source_->rethrow_read_error();
}

ZipArchive::~ZipArchive() = default;

void ZipArchive::require_intact() const {
  require(zip_ != nullptr, "the zip archive is damaged or cut short");
}

bool ZipArchive::has(const std::string& name) const {
  return zip_ != nullptr && zip_name_locate(zip_.get(), name.c_str(), 0) >= 0;
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names;
  for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
    const char* name = zip_get_name(zip_.get(), index, 0);
    if (name != nullptr && !std::string_view(name).ends_with('/')) names.emplace_back(name);
  }
  return names;
}

std::uint64_t ZipArchive::size_of(const std::string& name) const {
  zip_stat_t entry;
  require(zip_stat(zip_.get(), name.c_str(), 0, &entry) == 0, "the archive has no ", name);
  const std::uint64_t ratio = entry.comp_method == ZIP_CM_STORE ? 1 : max_deflate_ratio;
  require(entry.comp_size <= source_->range.size() && entry.size <= entry.comp_size * ratio,
          "the archive's ", name, " is said to have ", entry.size,
          " bytes, which is more than the archive holds");
  return entry.size;
}

// libzip has no call that gives an entry's offset. But the entry has to be read anyway, to verify
// its checksum, and the position of the Source then shows where each piece came from.
std::optional<FileRange> ZipArchive::find_stored(const std::string& name) const {
  const std::uint64_t size = size_of(name);
  zip_stat_t status;
  zip_stat(zip_.get(), name.c_str(), 0, &status);
  if (status.comp_method != ZIP_CM_STORE || size == 0) return std::nullopt;
  Entry entry(*this, name);
  std::vector<std::byte> buffer(std::min<std::uint64_t>(size, 256 << 10));
  std::optional<std::uint64_t> offset;
  for (std::uint64_t done = 0; done < size;) {
    const std::uint64_t count = std::min<std::uint64_t>(buffer.size(), size - done);
    entry.read(std::span(buffer).first(count));
    done += count;
    if (offset && *offset != source_->position - done) return std::nullopt;
    offset = source_->position - done;
  }
  entry.finish();
  return source_->range.subrange(offset.value_or(0), size);
}

FileRange ZipArchive::read(const std::string& name) const {
  const std::uint64_t size = size_of(name);
  Budget::spend(&Limits::file, size, "what the archive unpacks to");
  if (std::optional<FileRange> stored = find_stored(name)) return *std::move(stored);
  Entry entry(*this, name);
  Budget::check(&Limits::tensor, size, "the size of the archive's " + name);
  const std::shared_ptr<std::byte> content = allocate(static_cast<std::int64_t>(size));
  entry.read({content.get(), size});
  entry.finish();
  return FileRange(FileContent{{content.get(), size}, content});
}

}  // namespace netlift::files
