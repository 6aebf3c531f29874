#include "base/text/printable.h"

#include <algorithm>
#include <bit>

namespace netlift {
namespace {

// The length in bytes of the UTF-8 character that starts `rest`; 0 if it is malformed or not safe
// to show.
std::size_t safe_length(std::string_view rest) {
  const auto lead = static_cast<unsigned char>(rest[0]);
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  if (length == 1 || length > 4 || length > rest.size()) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const unsigned char byte : rest.substr(1, length - 1)) {
    if (std::countl_one(byte) != 1) return 0;
    code = code << 6U | (byte & 0x3FU);
  }
  const auto is_in = [&](char32_t first, char32_t last) { return first <= code && code <= last; };
  // Smaller code points are C1 control characters or overlong encodings.
  const char32_t least = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
  // Line separators and bidirectional overrides, which can disguise the text around them.
  const bool redirects = is_in(0x2028, 0x202E) || is_in(0x2066, 0x2069);
  // XML has no U+FFFE or U+FFFF.
  return is_in(least, 0x10FFFF) && !is_in(0xD800, 0xDFFF) && !redirects && !is_in(0xFFFE, 0xFFFF)
             ? length
             : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const std::size_t length = safe_length(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    result += text.substr(0, length);
    if (length == 0) result += {'\\', 'x', hex[lead / 16], hex[lead % 16]};
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string markup_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    escaped += letter == '<'   ? "&lt;"
               : letter == '>' ? "&gt;"
               : letter == '&' ? "&amp;"
                               : std::string(1, letter);
  }
  return escaped;
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return digits;
}

}  // namespace netlift
