#include "io/load.h"

#include "base/error_context.h"
#include "base/text/strings.h"
#include "io/arrays/npy.h"
#include "io/arrays/npz.h"
#include "io/decoder.h"
#include "io/input_file.h"
#include "io/json/reader.h"

namespace netlift::io {
namespace {

// A header may start with a bracket too: "[time],[m]".
bool starts_as_json(std::string_view start) {
  start = trimmed(start);
  if (!start.starts_with('[')) return start.starts_with('{');
  const std::string_view item = trimmed(start.substr(1));
  return item.find_first_of("{[]-0123456789") == 0 || item.starts_with("true") ||
         item.starts_with("false") || item.starts_with("NaN");
}

bool starts_as_text(std::string_view start) {
  // The first bytes of .npy and PNG cannot start UTF-8.
  if (start.starts_with('\x93') || start.starts_with('\x89')) return false;
  // UTF-16 is text, and the table reader says how to have it read.
  return start.find('\0') == start.npos || start.starts_with("\xFF\xFE") ||
         start.starts_with("\xFE\xFF");
}

// What a file that is not text is, and what to do with it.
std::string_view foreign_kind(std::string_view start) {
  using std::literals::operator""sv;
  for (const std::string_view mark : {"GIF8"sv, "BM"sv, "II*\0"sv, "MM\0*"sv}) {
    if (start.starts_with(mark)) return "a GIF, BMP or TIFF picture; save it as PNG";
  }
  if (start.starts_with("RIFF") && start.find("WEBP") == 8) return "a WebP picture; save it as PNG";
  if (start.starts_with("\x1F\x8B")) return "a gzip file; unpack it, or pipe it through zcat";
  if (start.starts_with("PAR1")) return "a Parquet table; save it as CSV";
  return "not a .npy, .npz, PNG or JPEG file, and it holds a zero byte, which JSON and CSV do not"
         " in UTF-8; if it is text, name its encoding, as in --encoding utf-16le";
}

std::optional<Content> load_unless_table(InputFile& file, const std::string& encoding) {
  std::string_view start = file.unread();
  if (is_npy(start)) return parse_npy(file.read_rest());
  if (is_npz(start)) return parse_npz(file.read_rest());
  if (is_png(start)) return parse_png(file.read_rest());
  if (is_jpeg(start)) return parse_jpeg(file.read_rest());
  file.decode_from(encoding);
  start = file.unread();
  if (starts_as_json(start)) {
    const std::string content = file.read_rest();
    require(content.find('\0') == content.npos && is_utf8(content), "this is not UTF-8",
            encoding_advice);
    const std::vector<NamedTensor> arrays = parse_json_arrays(content);
    return arrays[0].name.empty() ? Content(arrays[0].tensor) : Content(arrays);
  }
  require(starts_as_text(start), "this is ", foreign_kind(start));
  return std::nullopt;
}

}  // namespace

Content load(const std::filesystem::path& path, const TableOptions& options) {
  std::unique_ptr<InputFile> file;
  const std::optional<Content> content = with_context(path.string(), [&] {
    file = std::make_unique<InputFile>(path);
    return load_unless_table(*file, options.encoding);
  });
  return content ? *content : std::make_shared<TableReader>(std::move(file), options);
}

}  // namespace netlift::io
