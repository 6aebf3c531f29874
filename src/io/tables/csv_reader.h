#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/common/input_file.h"
#include "io/tables/layout.h"
#include "io/tables/rows.h"
#include "io/tables/table_reader.h"

namespace netlift::io {

/// Reads a CSV or TSV file as people and spreadsheets save it. Cells are unquoted and trimmed.
class CsvReader : public TableReader {
 public:
  /// The caller has already applied TableOptions::encoding to `file`.
  CsvReader(std::unique_ptr<InputFile> file, const TableOptions& options);

  bool next() override;
  std::string cell(std::size_t column) const override { return row_.cells[column]; }
  double number(std::size_t column) const override;
  std::int64_t row() const override { return row_.number; }
  std::int64_t empty_rows() const override { return empty_rows_; }
  double progress() const override { return file_->progress(); }

 private:
  bool read_row();

  std::unique_ptr<InputFile> file_;
  TableLayout layout_;
  RowSplitter splitter_;
  Row row_;
  // The first row that is titled "Total" or the like, or 0.
  std::int64_t total_row_ = 0;
  std::int64_t empty_rows_ = 0;
  mutable CellParser numbers_;
};

}  // namespace netlift::io
