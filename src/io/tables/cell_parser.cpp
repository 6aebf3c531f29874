#include "io/tables/cell_parser.h"

#include <cmath>
#include <optional>

#include "base/fail.h"
#include "base/option.h"
#include "io/tables/numbers.h"

namespace netlift::io {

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
