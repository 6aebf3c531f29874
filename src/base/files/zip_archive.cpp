#include "base/files/zip_archive.h"

#include <zip.h>

#include "base/allocate.h"
#include "base/budget.h"
#include "base/fail.h"

namespace netlift::files {
namespace {

zip_t* open_zip(const Path& path) {
  const std::optional<std::span<const std::byte>> image = path.use_bytes_in_memory();
  if (!image) return zip_open(path.string().c_str(), ZIP_RDONLY, nullptr);
  zip_source_t* source = zip_source_buffer_create(image->data(), image->size(), 0, nullptr);
  zip_t* zip = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (zip == nullptr) zip_source_free(source);
  return zip;
}

}  // namespace

bool is_zip(const Path& path) { return path.peek(4) == "PK\3\4"; }

ZipArchive::ZipArchive(const Path& path) : zip_(open_zip(path), zip_discard), size_(path.size()) {}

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
  require(entry.comp_size <= size_ && entry.size <= entry.comp_size * ratio, "the archive's ", name,
          " is said to have ", entry.size, " bytes, which is more than the archive holds");
  return entry.size;
}

FileContent ZipArchive::read(const std::string& name) const {
  const std::uint64_t size = size_of(name);
  Budget::spend(&Limits::file, size, "what the archive unpacks to");
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen(zip_.get(), name.c_str(), 0), zip_fclose);
  require(file != nullptr, "cannot read the archive's ", name, ": ", zip_strerror(zip_.get()));
  Budget::check(&Limits::tensor, size, "the size of the archive's " + name);
  const auto length = static_cast<std::int64_t>(size);
  const std::shared_ptr<std::byte> content = allocate(length);
  // libzip verifies the checksum only when a read hits the end, hence the read of one more byte.
  char past_end = 0;
  const bool is_whole = zip_fread(file.get(), content.get(), size) == length &&
                        zip_fread(file.get(), &past_end, 1) == 0;
  require(is_whole, "the archive's ", name, " is damaged: ", zip_file_strerror(file.get()));
  return {{content.get(), size}, content};
}

}  // namespace netlift::files
