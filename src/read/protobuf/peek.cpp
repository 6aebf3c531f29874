#include "read/protobuf/peek.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "read/protobuf/wire_format.h"

namespace netlift::protobuf {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz_0123456789";

void skip(std::string_view& text, std::size_t count) {
  text.remove_prefix(std::min(count, text.size()));
}

bool is_control(char letter) {
  return static_cast<unsigned char>(letter) < ' ' && spaces.find(letter) == spaces.npos;
}

}  // namespace

// No binary message can start with these bytes, so skipping them is always safe.
std::size_t byte_order_mark_size(const files::Path& path) {
  return path.peek(3) == "\xEF\xBB\xBF" ? 3 : 0;
}

std::string start_of(const files::Path& path) {
  return path.peek(1 << 16, byte_order_mark_size(path));
}

std::vector<Field> leading_fields(std::string_view message) {
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const std::uint8_t*>(message.data()), static_cast<int>(message.size()));
  std::vector<Field> fields;
  for (std::uint32_t tag = 0; (tag = stream.ReadTag()) >= 8;) {
    const std::uint32_t type = tag % 8;
    Field field{static_cast<int>(tag / 8), type == delimited};
    const bool is_read =
        type == varint || type == delimited
            ? stream.ReadVarint64(&field.value)
            : (type == fixed64 || type == fixed32) && stream.Skip(type == fixed64 ? 8 : 4);
    if (!is_read) break;
    field.offset = stream.CurrentPosition();
    if (field.has_bytes) field.bytes = message.substr(field.offset, field.value);
    fields.push_back(field);
    if (!stream.Skip(static_cast<int>(field.bytes.size()))) break;
  }
  return fields;
}

bool has_bytes_field(const files::Path& path, int number) {
  constexpr int max_fields = 256;
  // The longest tag (5 bytes) and the longest varint (10 bytes).
  constexpr std::size_t max_header_size = 15;
  std::uint64_t offset = 0;
  for (int count = 0; count < max_fields; ++count) {
    const std::string head = path.peek(max_header_size, offset);
    const std::vector<Field> fields = leading_fields(head);
    if (fields.empty()) return false;
    const Field& field = fields[0];
    if (field.has_bytes && field.number == number) return true;
    offset += field.offset + (field.has_bytes ? std::min(field.value, path.size()) : 0);
  }
  return false;
}

std::string_view first_text_field(std::string_view start) {
  // A binary message may happen to start with a line feed and letters, but its tags soon include a
  // control character.
  if (std::ranges::any_of(start, is_control)) return {};
  for (;;) {
    skip(start, start.find_first_not_of(spaces));
    if (!start.starts_with('#')) break;
    skip(start, start.find('\n'));
  }
  const std::string_view name = start.substr(0, start.find_first_not_of(name_letters));
  skip(start, start.find_first_not_of(spaces, name.size()));
  return start.find_first_of(":{<") == 0 ? name : std::string_view();
}

}  // namespace netlift::protobuf
