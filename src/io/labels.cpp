#include "io/labels.h"

#include <charconv>

#include "base/error_context.h"
#include "base/files/whole_file.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "io/common/text_decoder.h"
#include "io/json/reader.h"

namespace netlift::io {
namespace {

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
