#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "io/tables/table_reader.h"
#include "netlift/table.h"

namespace netlift::io {

/// Reads a Table in memory, which must outlive the reader.
class MemoryTableReader : public TableReader {
 public:
  /// `decimal_mark` is for numbers in columns of text, or 0 to infer it. Fails unless the columns
  /// are real numbers or text, and all of one length.
  explicit MemoryTableReader(const Table& table, char decimal_mark = 0);

  bool next() override { return ++index_ < rows_; }
  std::string cell(std::size_t column) const override;
  double number(std::size_t column) const override;
  std::int64_t integer(std::size_t column) const override;
  std::int64_t row() const override { return std::min(index_ + 1, rows_); }
  double progress() const override { return static_cast<double>(row()) / rows_; }

 private:
  // Null for a column of text.
  const Tensor* numbers_in(std::size_t column) const {
    return std::get_if<Tensor>(&table_.columns[column].cells);
  }
  std::string cell_at(std::int64_t index, std::size_t column) const;

  const Table& table_;
  std::int64_t rows_;
  std::int64_t index_ = -1;
  mutable CellParser text_numbers_;
};

}  // namespace netlift::io
