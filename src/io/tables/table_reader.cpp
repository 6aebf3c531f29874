#include "io/tables/table_reader.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/fail.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/common/text_decoder.h"
#include "io/common/words.h"
#include "io/json/reader.h"

namespace netlift::io {
namespace {

// In another encoding, the right name fails to match, and a no-break space spoils a number.
std::string advice_unless_utf8(std::span<const std::string> words) {
  return std::ranges::all_of(words, is_utf8) ? "" : "; the text is not UTF-8" + encoding_advice();
}

}  // namespace

std::string quoted_cell(std::string_view cell) {
  constexpr std::size_t max_shown = 40;
  return text('"', cell.substr(0, max_shown), cell.size() > max_shown ? "...\"" : "\"");
}

void TableReader::set_columns(std::vector<std::string> header, std::vector<bool> is_numeric,
                              std::vector<bool> is_blank) {
  has_header_ = !header.empty();
  names_ = std::move(header);
  while (names_.size() < is_numeric.size()) names_.push_back(text(names_.size() + 1));
  is_numeric_ = std::move(is_numeric);
  is_blank_ = std::move(is_blank);
}

std::size_t TableReader::column(std::string_view name) const {
  const auto only = [&](const auto& matches) -> std::optional<std::size_t> {
    const auto found = std::ranges::find_if(names_, matches);
    if (found == names_.end()) return std::nullopt;
    require(std::none_of(found + 1, names_.end(), matches), name_, ": several columns are named \"",
            name, "\"; give a column's number instead");
    return found - names_.begin();
  };
  name = trimmed(name);
  if (const auto exact = only([&](const std::string& one) { return trimmed(one) == name; })) {
    return *exact;
  }
  const std::string lower = lower_case(name);
  if (const auto alike = only([&](const std::string& one) { return lower_case(one) == lower; })) {
    return *alike;
  }
  const std::size_t number = parse_number<std::size_t>(name).value_or(0);
  // Under pandas's default header 0,1,2, the list 1,2,3 would be two names and one position.
  const bool has_numbers_for_names = std::ranges::any_of(names_, [&](const std::string& one) {
    return parse_number<std::size_t>(one).value_or(SIZE_MAX) <= names_.size();
  });
  if (number >= 1 && number <= names_.size() && !has_numbers_for_names) return number - 1;
  fail(name_, ": there is no column \"", name, "\"",
       has_header_ ? suggestion(name, names_)
                   : text("; with no header, the columns are 1 to ", names_.size()),
       advice_unless_utf8(names_));
}

std::int64_t TableReader::integer(std::size_t column) const {
  const auto digits = parse_number<std::int64_t>(trimmed(cell(column)));
  return digits ? *digits : exact_integer(column);
}

std::int64_t TableReader::exact_integer(std::size_t column) const {
  const double value = number(column);
  // From 2^53 up, a number that went through a double may have been rounded.
  if (value != std::trunc(value) || std::abs(value) >= 0x1p53) {
    refuse(column,
           text(quoted_cell(cell(column)), " is not a whole number of 64 bits, in plain digits"));
  }
  return static_cast<std::int64_t>(value);
}

void TableReader::refuse(std::size_t column, std::string_view cause) const {
  const bool is_named = has_header_ && !names_[column].empty();
  const std::string word = cell(column);
  fail(name_, ": row ", row(), ", column ",
       is_named ? quoted_cell(names_[column]) : text(column + 1), ": ", cause,
       advice_unless_utf8({&word, 1}));
}

}  // namespace netlift::io
