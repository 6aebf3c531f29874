#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace netlift {

/// Text with control characters, direction marks and bytes that are not UTF-8 shown as \xNN.
std::string printable(std::string_view text);

/// The same, as the content of an HTML or XML element.
std::string markup_text(std::string_view text);

/// As "1,234,567".
std::string with_commas(std::int64_t number);

}  // namespace netlift
