#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/tables/table.h"

namespace netlift::io {

/// How a table is written.
struct TableLayout {
  char separator = ',';
  /// 0 if nothing shows which it is.
  char decimal_mark = 0;
  /// Empty if there is none.
  std::vector<std::string> header;
  std::size_t width = 0;
  /// The number of the first row that holds data.
  std::int64_t first_row = 1;
  /// For each column, whether most of its cells are numbers.
  std::vector<bool> is_numeric;
  /// For each column, whether all its values are missing.
  std::vector<bool> is_blank;
};

/// Tells the layout from the start of a table, where `options` do not give it.
/// Fails where two readings are likely and would give different answers.
TableLayout layout_of(std::string_view start, bool is_whole, const TableOptions& options);

}  // namespace netlift::io
