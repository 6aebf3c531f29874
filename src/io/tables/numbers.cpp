#include "io/tables/numbers.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text/strings.h"
#include "io/common/words.h"

namespace netlift::io {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

bool skip_prefix(std::string_view& word, std::string_view start) {
  const bool is_there = word.starts_with(start);
  if (is_there) word.remove_prefix(start.size());
  return is_there;
}

std::string_view take_digits(std::string_view& word) {
  const std::string_view digits = word.substr(0, word.find_first_not_of(decimal_digits));
  word.remove_prefix(digits.size());
  return digits;
}

// Consumes the digits before the decimal mark, and drops their thousands separators. Returns
// nothing if the separators do not split them into threes.
std::optional<std::string> take_whole_part(std::string_view& word, char decimal_mark) {
  std::string whole(take_digits(word));
  if (whole.empty() || whole.size() > 3 || whole[0] == '0') return whole;
  // The last two are the no-break spaces of French and Nordic spreadsheets.
  const std::array<std::string_view, 4> gaps{decimal_mark == '.' ? "," : ".", " ", "\u00A0",
                                             "\u202F"};
  for (const std::string_view gap : gaps) {
    if (!word.starts_with(gap)) continue;
    while (skip_prefix(word, gap)) {
      const std::string_view group = take_digits(word);
      if (group.size() != 3) return std::nullopt;
      whole += group;
    }
    // "1.234e-05" has a fraction, since nobody groups the digits before an exponent.
    if (!word.empty() && word[0] != decimal_mark) return std::nullopt;
    break;
  }
  return whole;
}

}  // namespace

std::optional<double> parse_cell(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.' || cell.find('.') == cell.npos) {
    if (const std::optional<double> value = parse_number<double>(cell)) return value;
  }
  if (const std::string word = lower_case(cell); word == "true" || word == "false") {
    return word == "true" ? 1 : 0;
  }
  const bool is_negative = skip_prefix(cell, "-") || skip_prefix(cell, "\u2212");
  if (!is_negative) skip_prefix(cell, "+");
  std::optional<std::string> plain = take_whole_part(cell, decimal_mark);
  if (!plain) return std::nullopt;
  if (skip_prefix(cell, {&decimal_mark, 1})) *plain += '.';
  if (cell.find_first_of(".,") != cell.npos || cell.starts_with('-')) return std::nullopt;
  const std::optional<double> value = parse_number<double>(plain->append(cell));
  return value && is_negative ? -*value : value;
}

char decimal_mark_of(std::string_view cell) {
  if (cell.find_first_of(".,") == cell.npos) return 0;
  const bool suits_point = parse_cell(cell, '.').has_value();
  if (suits_point == parse_cell(cell, ',').has_value()) return 0;
  return suits_point ? '.' : ',';
}

bool is_missing(std::string_view cell) {
  constexpr auto words =
      std::to_array<std::string_view>({"", "na", "n/a", "<na>", "null", "\\n", "?", "-", "#n/a",
                                       "#div/0!", "#value!", "#ref!", "#num!", "#name?"});
  return std::ranges::count(words, lower_case(cell)) > 0;
}

bool is_formatted_number(std::string_view cell) {
  if (cell.starts_with('(') && cell.ends_with(')')) {
    cell = cell.substr(1, cell.size() - 2);
    if (is_number(cell)) return true;
  }
  skip_prefix(cell, "-");
  for (const std::string_view sign : {"%", "$", "€", "£", "¥"}) {
    if (cell.ends_with(sign)) return is_number(trimmed(cell.substr(0, cell.size() - sign.size())));
    if (skip_prefix(cell, sign)) return is_number(trimmed(cell));
  }
  return false;
}

}  // namespace netlift::io
