#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace netlift::io {

/// The most bytes and cells in one row of a table.
inline constexpr std::int64_t max_row_bytes = 64 << 20;
inline constexpr std::size_t max_columns = 1 << 21;

struct Row {
  /// The row's number as a spreadsheet shows it: from 1, counting empty rows too.
  std::int64_t number = 0;
  /// Unquoted, and without spaces at either end.
  std::vector<std::string> cells;
};

/// Splits text into rows and cells as RFC 4180 does, but at any line end and any separator.
/// If the separator is a space, a run of spaces counts as one.
class RowSplitter {
 public:
  RowSplitter(std::streambuf& source, char separator) : source_(source), separator_(separator) {}

  /// Reads the next row that is not empty. False at the end.
  bool next(Row& row);
  /// The number of the last row that was skipped because it held only `""`, or 0.
  std::int64_t last_quoted_blank() const { return last_quoted_blank_; }

 private:
  int take();
  int read_cell(std::string& cell);
  void read_quoted(std::string& cell);

  std::streambuf& source_;
  char separator_;
  std::int64_t row_number_ = 0;
  std::int64_t row_bytes_ = 0;
  std::int64_t last_quoted_blank_ = 0;
};

}  // namespace netlift::io
