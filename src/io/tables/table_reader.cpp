#include "io/tables/table_reader.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/common/input_file.h"
#include "io/common/words.h"
#include "io/json/reader.h"
#include "io/tables/numbers.h"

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

void ColumnSurvey::add(std::string_view cell) {
  if (is_missing(cell)) return;
  is_blank_ = false;
  // The vote leans towards numbers, which is the safe mistake: a column of text is left out with
  // only a note, whereas a bad cell in a column of numbers is refused.
  votes_ += is_number(cell) || is_formatted_number(cell) ? 3 : -2;
}

void TableReader::set_columns(std::vector<std::string> header, std::vector<ColumnSurvey> columns) {
  has_header_ = !header.empty();
  names_ = std::move(header);
  columns_ = std::move(columns);
  while (names_.size() < columns_.size()) names_.push_back(text(names_.size() + 1));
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

double CellParser::number(std::string_view word, const TableReader& table, std::size_t column) {
  const auto refuse = [&](const auto&... cause) {
    table.refuse(column, text(quoted_cell(word), cause...));
  };
  const char mark = decimal_mark_ != 0 ? decimal_mark_ : decimal_mark_of(word);
  const std::optional<double> value = parse_cell(word, mark != 0 ? mark : '.');
  if (!value || !std::isfinite(*value)) {
    if (word.empty()) table.refuse(column, "the cell is empty, but a number is needed");
    if (value || !is_number(word)) refuse(" is not a number");
    refuse(" does not have this table's decimal mark, which is \"", mark, "\"; see ",
           option("decimal"));
  }
  if (decimal_mark_ != 0) return *value;

  const auto refuse_as_ambiguous = [&](const auto&... cause) {
    refuse(cause..., "; say ", option("decimal", "point"), " or ", option("decimal", "comma"));
  };
  if (mark == 0 && word.find_first_of(".,") != word.npos && parse_cell(word, ',') != value) {
    if (suspects_comma_ || word.find(',') != word.npos) {
      refuse_as_ambiguous(" may be ", *value, " or ", *parse_cell(word, ','));
    }
    has_assumed_point_ = true;
  }
  if (mark == ',' && has_assumed_point_) {
    refuse_as_ambiguous(" has a decimal comma, and a point was taken for one before it");
  }
  suspects_comma_ |= mark == ',';
  return *value;
}

}  // namespace netlift::io
