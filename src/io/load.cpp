#include "io/load.h"

#include "base/error_context.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "io/arrays/npy.h"
#include "io/arrays/npz.h"
#include "io/common/input_file.h"
#include "io/json/reader.h"
#include "io/tables/csv_reader.h"

namespace netlift::io {
namespace {

// A bracket alone does not tell, since a table's header may start with one too: "[time],[m]".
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
  // UTF-16 with a byte-order mark is passed on to the table reader, whose error asks for its
  // encoding.
  return start.find('\0') == start.npos || start.starts_with("\xFF\xFE") ||
         start.starts_with("\xFE\xFF");
}

// Names the kind of a binary file that cannot be read, and says how to convert it.
std::string foreign_kind(std::string_view start) {
  using std::literals::operator""sv;
  for (const std::string_view mark : {"GIF8"sv, "BM"sv, "II*\0"sv, "MM\0*"sv}) {
    if (start.starts_with(mark)) return "a GIF, BMP or TIFF picture; save it as PNG";
  }
  if (start.starts_with("RIFF") && start.find("WEBP") == 8) return "a WebP picture; save it as PNG";
  if (start.starts_with("\x1F\x8B")) return "a gzip file; unpack it, or pipe it through zcat";
  if (start.starts_with("PAR1")) return "a Parquet table; save it as CSV";
  return "not a .npy, .npz, PNG or JPEG file, and it holds a zero byte, which JSON and CSV do not"
         " in UTF-8; if it is text, name its encoding, as in " +
         option("encoding", "utf-16le");
}

std::optional<Content> load_unless_table(InputFile& file, const std::string& encoding) {
  std::string_view start = file.unread();
  if (is_npy(start)) return parse_npy(file.read_rest());
  if (is_npz(start)) return parse_npz(file.read_rest());
  if (is_png(start)) return decode_png(file.read_rest());
  if (is_jpeg(start)) return decode_jpeg(file.read_rest());
  file.decode_from(encoding);
  start = file.unread();
  if (starts_as_json(start)) {
    const std::string content = file.read_rest();
    require(content.find('\0') == content.npos && is_utf8(content), "this is not UTF-8",
            encoding_advice());
    const std::vector<NamedTensor> arrays = parse_json_arrays(content);
    return arrays[0].name.empty() ? Content(arrays[0].tensor) : Content(arrays);
  }
  if (!starts_as_text(start)) fail("this is ", foreign_kind(start));
  return std::nullopt;
}

Content content_of(std::unique_ptr<InputFile> file, const TableOptions& options) {
  const std::optional<Content> content =
      with_context(file->name(), [&] { return load_unless_table(*file, options.encoding); });
  return content ? *content : std::make_shared<CsvReader>(std::move(file), options);
}

}  // namespace

Content load(const std::filesystem::path& path, const TableOptions& options) {
  return content_of(with_context(path.string(), [&] { return std::make_unique<InputFile>(path); }),
                    options);
}

Content load_bytes(const std::string& name, std::string_view bytes, const TableOptions& options) {
  return content_of(std::make_unique<InputFile>(name, bytes), options);
}

}  // namespace netlift::io
