#pragma once

#include <optional>
#include <string_view>

namespace netlift::io {

/// The value of a cell in a table whose decimal mark is '.' or ','. The other mark, or a space, may
/// separate thousands. "true" and "false" are 1 and 0, and "nan" and "inf" are themselves.
std::optional<double> parse_cell(std::string_view cell, char decimal_mark);

/// The decimal mark that the cell must have, or 0 if it is a number with both marks or with
/// neither.
char decimal_mark_of(std::string_view cell);

inline bool is_number(std::string_view cell) {
  return parse_cell(cell, '.') || parse_cell(cell, ',');
}

/// True for an empty cell, a spreadsheet's error, and "NA" and its like.
bool is_missing(std::string_view cell);

/// True for a number with a percent or currency sign, or in an accountant's brackets.
bool is_formatted_number(std::string_view cell);

}  // namespace netlift::io
