#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace netlift {

/// Makes untrusted text, such as a layer's name, safe for a terminal. Control characters,
/// bidirectional marks and bytes that are not valid UTF-8 become \xNN.
std::string printable(std::string_view text);

/// `printable(text)`, escaped for use as the content of an HTML or XML element.
std::string markup_text(std::string_view text);

/// Formats a count like "1,234,567".
std::string with_commas(std::int64_t number);

}  // namespace netlift
