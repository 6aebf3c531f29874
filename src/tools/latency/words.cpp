#include "tools/latency/words.h"

#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "base/text/strings.h"

namespace netlift::latency {
namespace {

template <class Number>
Number number_in(std::string_view word) {
  Number number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  require(error == std::errc() && end == word.data() + word.size() && number >= 0 &&
              std::isfinite(number),
          "expected a number that is not negative, but found \"", word, "\"");
  return number;
}

}  // namespace

std::vector<std::string_view> split(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!line.empty()) {
    const std::string_view part = line.substr(0, line.find_first_of(separators));
    line.remove_prefix(std::min(line.size(), part.size() + 1));
    if (!trimmed(part).empty()) parts.push_back(trimmed(part));
  }
  return parts;
}

std::int64_t whole_number(std::string_view word) { return number_in<std::int64_t>(word); }
double real_number(std::string_view word) { return number_in<double>(word); }

void for_each_line(std::string_view content, const std::function<void(std::string_view)>& read) {
  require(!content.starts_with("\xFF\xFE") && !content.starts_with("\xFE\xFF"),
          "the table is in UTF-16; save it as UTF-8");
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  for (std::int64_t number = 1; !content.empty(); ++number) {
    const std::string_view line = content.substr(0, content.find_first_of("\r\n"));
    content.remove_prefix(line.size());
    content.remove_prefix(content.starts_with("\r\n") ? 2
                                                      : std::min<std::size_t>(1, content.size()));
    try {
      if (!trimmed(line).empty()) read(trimmed(line));
    } catch (const Error& error) {
      fail("line ", number, ": ", error);
    }
  }
}

}  // namespace netlift::latency
