#include "io/arrays/npz.h"

#include <zip.h>

#include <array>
#include <deque>
#include <memory>

#include "base/budget.h"
#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "io/arrays/npy.h"

namespace netlift::io {
namespace {

constexpr std::string_view suffix = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

struct ZipError : zip_error_t {
  ZipError() { zip_error_init(this); }
  ZipError(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

// Takes ownership of `source`, which is null if it could not be made.
Archive open(zip_source_t* source, int flags, ZipError& error) {
  Archive archive(source != nullptr ? zip_open_from_source(source, flags, &error) : nullptr,
                  zip_discard);
  if (!archive) {
    zip_source_free(source);
    fail("cannot open the archive: ", zip_error_strerror(&error));
  }
  return archive;
}

std::vector<zip_stat_t> list_arrays(zip_t* archive) {
  std::vector<zip_stat_t> entries;
  std::uint64_t bytes = 0;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_stat_t entry{};
    if (zip_stat_index(archive, index, 0, &entry) != 0) fail(zip_strerror(archive));
    require(std::string_view(entry.name).ends_with(suffix), "the archive holds \"", entry.name,
            "\", which is not a .npy array; unpack a zip, and save a workbook as CSV");
    bytes += std::min<std::uint64_t>(entry.size, INT64_MAX);
    Budget::check(&Limits::file, bytes, "what the arrays unpack to");
    entries.push_back(entry);
  }
  require(!entries.empty(), "the archive holds no arrays");
  return entries;
}

// The content grows as it arrives, since the size that an archive declares may be untrue.
std::string unpack(zip_t* archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive, entry.index, 0), zip_fclose);
  if (!file) fail(zip_strerror(archive));
  std::string content;
  std::vector<char> block(1 << 16);
  while (const zip_int64_t count = zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) fail(zip_file_strerror(file.get()));
    content.append(block.data(), count);
    require(content.size() <= entry.size, "it is longer than the archive declares");
  }
  return content;
}

// `parts` must last until the archive is closed.
void add(zip_t* archive, const std::string& name, NpyParts& parts) {
  require(name.find('\0') == std::string::npos, "an array's name cannot hold a zero byte");
  const std::span<std::byte> elements = parts.elements.bytes();
  const std::array<zip_buffer_fragment_t, 2> fragments{{
      {reinterpret_cast<zip_uint8_t*>(parts.header.data()), parts.header.size()},
      {reinterpret_cast<zip_uint8_t*>(elements.data()), elements.size()},
  }};
  zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  if (source == nullptr) fail(zip_strerror(archive));
  const zip_int64_t index = zip_file_add(archive, text(name, suffix).c_str(), source, 0);
  if (index < 0) zip_source_free(source);
  if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0) {
    fail("cannot add the array \"", name, "\": ", zip_strerror(archive));
  }
}

}  // namespace

bool is_npz(std::string_view content) {
  return content.starts_with("PK\3\4") || content.starts_with("PK\5\6");
}

std::vector<NamedTensor> parse_npz(std::string_view content) {
  ZipError error;
  const Archive archive =
      open(zip_source_buffer_create(content.data(), content.size(), 0, &error), ZIP_RDONLY, error);
  std::vector<NamedTensor> arrays;
  for (const zip_stat_t& entry : list_arrays(archive.get())) {
    std::string name = entry.name;
    name.resize(name.size() - suffix.size());
    Tensor tensor = with_context(text("array \"", name, "\""),
                                 [&] { return parse_npy(unpack(archive.get(), entry)); });
    arrays.push_back({std::move(name), std::move(tensor)});
  }
  return arrays;
}

void write_npz(const std::filesystem::path& path, std::span<const NamedTensor> arrays) {
  // libzip deletes an archive that is left with no entries.
  require(!arrays.empty(), "there are no arrays to write");
  files::replace_file_by_path(path, [&](const std::filesystem::path& draft) {
    std::deque<NpyParts> parts;
    ZipError error;
    Archive archive = open(zip_source_file_create(draft.c_str(), 0, -1, &error), ZIP_CREATE, error);
    for (const auto& [name, tensor] : arrays) {
      add(archive.get(), name, parts.emplace_back(npy_parts(tensor)));
    }
    zip_t* const closing = archive.release();
    if (zip_close(closing) != 0) {
      archive.reset(closing);
      fail("cannot write the file: ", zip_strerror(closing));
    }
  });
}

}  // namespace netlift::io
