#include "fuzz/parts.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/fail.h"

namespace netlift::fuzz {
namespace {

constexpr int max_message_depth = 24;

std::optional<std::uint64_t> read_varint(std::string_view bytes, std::size_t& at) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; at < bytes.size() && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes[at++]);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

// Adds the fields from `at` to the end of `bytes`. False if they are not a protobuf message.
bool add_fields(std::string_view bytes, std::size_t at, int parent, int depth,
                std::vector<Part>& parts) {
  while (at < bytes.size()) {
    Part part{.kind = Part::Kind::fixed, .begin = at, .parent = parent};
    const std::uint64_t tag = read_varint(bytes, at).value_or(0);
    part.role = (parent < 0 ? 0 : parts[parent].role * 1'000'003) + tag;
    std::optional<std::uint64_t> length;
    if (tag % 8 == 2) {
      part.kind = Part::Kind::bytes;
      length = read_varint(bytes, at);
    }
    part.value = at;
    if (tag % 8 == 0 && read_varint(bytes, at)) {
      part.kind = Part::Kind::varint;
      length = 0;
    }
    if (tag % 8 == 1 || tag % 8 == 5) length = tag % 8 == 1 ? 8 : 4;
    if (tag < 8 || !length || *length > bytes.size() - at) return false;
    part.end = at += *length;
    parts.push_back(part);
    const auto count = static_cast<int>(parts.size());
    if (part.kind == Part::Kind::bytes && depth < max_message_depth &&
        !add_fields(bytes.substr(0, at), part.value, count - 1, depth + 1, parts)) {
      parts.resize(count);
    }
  }
  return true;
}

// The end of the string, word or number that starts at `at`; `at` if none does.
std::size_t token_end(std::string_view source, std::size_t at) {
  if (source[at] == '"') {
    while (++at < source.size() && source[at] != '"') at += source[at] == '\\' ? 1 : 0;
    return std::min(at + 1, source.size());
  }
  const auto continues = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '-';
  };
  while (at < source.size() && continues(source[at])) ++at;
  return at;
}

// A value's role is its key, or else that of the brackets around it.
std::vector<Part> values_in(std::string_view source) {
  std::vector<Part> parts;
  std::vector<Part> open;
  std::optional<Part> key;
  const auto value_at = [&](std::size_t at, std::size_t end) {
    const Part part{Part::Kind::text, key ? key->begin : at, at, end,
                    key ? key->role : (open.empty() ? 0 : open.back().role + 1)};
    key.reset();
    return part;
  };
  for (std::size_t at = 0; at < source.size();) {
    const std::size_t end = token_end(source, at);
    if (end > at) {
      const std::string_view next = source.substr(end, 2);
      if (next.starts_with(':') || next == " {") {
        key = {.begin = at, .role = std::hash<std::string_view>()(source.substr(at, end - at))};
      } else {
        parts.push_back(value_at(at, end));
      }
    } else if (std::string_view("[{(").find(source[at]) != source.npos) {
      open.push_back(value_at(at, at));
    } else if (std::string_view("]})").find(source[at]) != source.npos && !open.empty()) {
      parts.emplace_back(open.back()).end = at + 1;
      open.pop_back();
    }
    at = std::max(end, at + 1);
  }
  return parts;
}

}  // namespace

std::vector<Part> parts_of(std::string_view content) {
  const auto is_text = [](unsigned char letter) { return letter >= ' ' || letter == '\n'; };
  if (std::ranges::all_of(content.substr(0, 200), is_text)) return values_in(content);
  std::vector<Part> parts;
  return add_fields(content, 0, -1, 0, parts) ? parts : std::vector<Part>{};
}

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

std::string with_value(std::string_view content, const Part& part, std::string_view value) {
  if (part.kind != Part::Kind::bytes) {
    return text(content.substr(part.begin, part.value - part.begin), value);
  }
  std::size_t at = part.begin;
  return text(varint(read_varint(content, at).value_or(0)), varint(value.size()), value);
}

std::string replaced(std::string_view content, const std::vector<Part>& parts, const Part& part,
                     std::string whole) {
  const auto within = [&](std::size_t begin, std::size_t end) {
    return text(content.substr(begin, part.begin - begin), whole,
                content.substr(part.end, end - part.end));
  };
  if (part.parent < 0) return within(0, content.size());
  const Part& parent = parts[part.parent];
  return replaced(content, parts, parent,
                  with_value(content, parent, within(parent.value, parent.end)));
}

}  // namespace netlift::fuzz
