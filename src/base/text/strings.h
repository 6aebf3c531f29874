#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace netlift {

/// `word` without any of `letters` at either end.
constexpr std::string_view trimmed(std::string_view word, std::string_view letters = " \t\r\n") {
  word.remove_prefix(std::min(word.find_first_not_of(letters), word.size()));
  return word.substr(0, word.find_last_not_of(letters) + 1);
}

/// `word` with its ASCII letters in lower case.
inline std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& letter : result) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return result;
}

}  // namespace netlift
