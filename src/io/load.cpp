#include "io/load.h"

#include <charconv>

#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "io/arrays/numpy.h"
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

constexpr std::uint64_t max_label_bytes = 64 << 20;

// A blank line before the last name is a class with no name, so that later ones keep their places.
std::vector<std::string> lines_of(std::string_view content) {
  const char line_end = content.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::vector<std::string> lines;
  while (!content.empty()) {
    const std::string_view line = content.substr(0, content.find(line_end));
    lines.emplace_back(trimmed(line));
    content.remove_prefix(std::min(line.size() + 1, content.size()));
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

// If every line starts with a different class index, as "7,seven" does, sorts the names by that
// index. Otherwise returns the lines unchanged. A number before a space may be part of the name, as
// in "0 stars", so there it stays in the label.
std::vector<std::string> in_order_of_index(const std::vector<std::string>& lines) {
  std::vector<std::string> labels(lines.size());
  for (const std::string& line : lines) {
    std::size_t index = lines.size();
    const char* end = std::from_chars(line.data(), line.data() + line.size(), index).ptr;
    const std::string_view rest = std::string_view(line).substr(end - line.data());
    if (index >= lines.size() || !labels[index].empty() || rest.find_first_of(",;:\t ") != 0)
      return lines;
    const std::string_view name = trimmed(rest.substr(1));
    if (name.find_first_not_of("0123456789") == name.npos) return lines;
    labels[index] = rest[0] == ' ' ? line : name;
  }
  return labels;
}

}  // namespace

Content load(const std::filesystem::path& path, const TableOptions& options) {
  return content_of(with_context(path.string(), [&] { return std::make_unique<InputFile>(path); }),
                    options);
}

Content load_bytes(const std::string& name, std::string_view bytes, const TableOptions& options) {
  return content_of(std::make_unique<InputFile>(name, bytes), options);
}

std::vector<std::string> load_labels(const std::filesystem::path& path,
                                     const std::string& encoding) {
  return with_context(path.string(), [&] {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    std::string content = files::read_file(path, max_label_bytes);
    if (!encoding.empty()) content = TextDecoder(encoding).decode(content, true);
    require(content.find('\0') == content.npos && is_utf8(content),
            "the labels are not UTF-8; name their encoding with ", option("labels_encoding"),
            ", as ", option("encoding"), " does for tables");
    if (content.starts_with(byte_order_mark)) content.erase(0, byte_order_mark.size());
    // A vocabulary can start with "[PAD]", so a bracket alone does not make the file JSON.
    const bool is_json = path.extension() == ".json" || is_json_collection(content);
    std::vector<std::string> labels =
        is_json ? parse_json_labels(content) : in_order_of_index(lines_of(content));
    require(!labels.empty(), "the file holds no labels");
    return labels;
  });
}

}  // namespace netlift::io
