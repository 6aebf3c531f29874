#pragma once

#include <cstddef>
#include <string_view>

#include "io/tables/table_reader.h"

namespace netlift::io {

/// Turns the text in a table's cells into numbers.
///
/// "1.234" and "1,234" mean different numbers in different countries. If the table's decimal mark
/// is not known, each cell is read in the only way that it can be. A cell that can be read in both
/// ways is refused, unless it has a point and nothing in the table suggests decimal commas.
class CellParser {
 public:
  /// `decimal_mark` is 0 if it is not known. `suspects_comma` is for a table that has another sign
  /// of decimal commas, such as semicolons between its cells.
  CellParser(char decimal_mark, bool suspects_comma)
      : decimal_mark_(decimal_mark), suspects_comma_(suspects_comma) {}

  /// The finite number that `word` spells. It is the cell in this column of the table's current
  /// row, which a refusal names.
  double number(std::string_view word, const TableReader& table, std::size_t column);

 private:
  char decimal_mark_;
  bool suspects_comma_;
  // An ambiguous cell was read with a decimal point, so a later decimal comma is a contradiction.
  bool has_assumed_point_ = false;
};

}  // namespace netlift::io
