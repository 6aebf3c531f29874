#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text/strings.h"

namespace netlift::io {

/// The number that the whole of `word` spells, in any locale; nothing if it spells none.
template <class Number>
std::optional<Number> parse_number(std::string_view word) {
  Number value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

/// The items of a comma-separated list, without the spaces around them.
inline std::vector<std::string_view> split_at_commas(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    items.push_back(trimmed(item));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return items;
}

/// The same for numbers, which people paste from Python together with their brackets.
inline std::vector<std::string_view> split_numbers(std::string_view list) {
  return split_at_commas(trimmed(list, " []()"));
}

}  // namespace netlift::io
