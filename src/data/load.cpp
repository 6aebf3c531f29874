#include "data/load.h"

#include "data/input_file.h"
#include "data/json.h"
#include "data/npy.h"
#include "data/npz.h"
#include "tensor/blame.h"
#include "tensor/trim.h"

namespace netlift::data {
namespace {

// A header may start with a bracket too: "[kg],[m]".
bool starts_as_json(std::string_view start) {
  start = trimmed(start);
  return start.starts_with('{') ||
         (start.starts_with('[') &&
          trimmed(start.substr(1)).find_first_of("[]-0123456789tfN") == 0);
}

bool starts_as_text(std::string_view start) {
  // The first bytes of .npy and PNG cannot start UTF-8.
  if (start.starts_with('\x93') || start.starts_with('\x89')) return false;
  // UTF-16 is text, and the table reader says how to save it instead.
  return start.find('\0') == start.npos || start.starts_with("\xFF\xFE");
}

std::optional<Content> load_unless_table(InputFile& file) {
  const std::string_view start = file.unread();
  if (is_npy(start)) return parse_npy(file.read_rest());
  if (is_npz(start)) return parse_npz(file.read_rest());
  if (is_png(start)) return parse_png(file.read_rest());
  if (is_jpeg(start)) return parse_jpeg(file.read_rest());
  if (starts_as_json(start)) {
    const std::vector<NamedTensor> arrays = parse_json_arrays(file.read_rest());
    return arrays[0].name.empty() ? Content(arrays[0].tensor) : Content(arrays);
  }
  require(starts_as_text(start),
          "this is not a .npy, .npz, PNG or JPEG file, and it holds a zero byte, which JSON and "
          "CSV do not");
  return std::nullopt;
}

}  // namespace

Content load(const std::filesystem::path& path, const TableOptions& options) {
  std::unique_ptr<InputFile> file;
  const std::optional<Content> content = blaming(path.string(), [&] {
    file = std::make_unique<InputFile>(path);
    return load_unless_table(*file);
  });
  return content ? *content : std::make_shared<TableReader>(std::move(file), options);
}

}  // namespace netlift::data
