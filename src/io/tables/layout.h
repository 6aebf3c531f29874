#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/tables/table_reader.h"

namespace netlift::io {

/// How a CSV file is written.
struct TableLayout {
  char separator = ',';
  /// '.' or ',', or 0 if the first rows do not show which.
  char decimal_mark = 0;
  /// The columns' names; empty if the file has no header.
  std::vector<std::string> header;
  /// The number of columns.
  std::size_t width = 0;
  /// The number of the first row that holds data.
  std::int64_t first_row = 1;
  std::vector<ColumnSurvey> columns;
};

/// Infers what `options` leave open from the start of a file. `is_whole` says that the file has no
/// more. Fails where two readings are likely and would give different answers.
TableLayout infer_layout(std::string_view start, bool is_whole, const TableOptions& options);

}  // namespace netlift::io
