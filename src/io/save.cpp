#include "io/save.h"

#include <ostream>

#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "io/arrays/csv_writer.h"
#include "io/arrays/npy.h"
#include "io/arrays/npz.h"
#include "io/json/writer.h"

namespace netlift::io {
namespace {

namespace fs = std::filesystem;

void write_npy(std::ostream& out, const Tensor& tensor) {
  const auto [header, elements] = npy_parts(tensor);
  out << header;
  out.write(reinterpret_cast<const char*>(elements.bytes().data()), std::ssize(elements.bytes()));
}

}  // namespace

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

void check_can_save(const fs::path& path, std::size_t array_count) {
  with_context(path.string(), [&] {
    const std::string kind = extension_of(path);
    require(kind == ".npz" || kind == ".npy" || kind == ".csv" || kind == ".json",
            "the name must end in .npz, .npy, .csv, .json or .png, which says how to write it");
    require(kind != ".npy" || array_count == 1, "a .npy file holds one array but there are ",
            array_count, "; write a .npz file, or choose one with ", option("outputs"));
    const fs::path folder = path.parent_path();
    require(folder.empty() || fs::is_directory(folder), ErrorKind::io, "there is no folder ",
            folder.string());
    files::require_replaceable(path);
  });
}

void save(const fs::path& path, std::span<const NamedTensor> arrays) {
  check_can_save(path, arrays.size());
  with_context(path.string(), [&] {
    const std::string kind = extension_of(path);
    if (kind == ".npz") return write_npz(path, arrays);
    files::replace_file(path, [&](std::ostream& out) {
      if (kind == ".npy") write_npy(out, arrays[0].tensor);
      if (kind == ".csv") CsvWriter(out).write(arrays);
      if (kind == ".json") out << Json::tensors(arrays, JsonStyle::multiline).str() << '\n';
    });
  });
}

}  // namespace netlift::io
