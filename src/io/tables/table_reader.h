#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace netlift::io {

/// How a table is written. Whatever is not given is inferred from its first rows.
struct TableOptions {
  std::optional<bool> has_header;
  char separator = 0;
  /// '.' or ','.
  char decimal_mark = 0;
  /// As iconv names it. It is never guessed: with none, the cells are the file's own bytes.
  std::string encoding;
};

/// How many of a table's first rows are looked at to infer its layout and its columns' types.
inline constexpr std::size_t max_sampled_rows = 1000;

/// Judges from a sample of a column's cells whether it holds numbers.
class ColumnSurvey {
 public:
  void add(std::string_view cell);
  /// True if enough of the cells that have a value are numbers.
  bool is_numeric() const { return votes_ > 0; }
  /// True if no cell has a value.
  bool is_blank() const { return is_blank_; }

 private:
  std::int64_t votes_ = 0;
  bool is_blank_ = true;
};

/// Reads a table one row at a time, whether from a file (CsvReader) or from memory
/// (MemoryTableReader). Every error starts with the table's name, and gives the row and the column
/// where it can.
///
///     const std::size_t width = table.column("petal width"), kind = table.column("species");
///     while (table.next()) use(table.number(width), table.cell(kind));
class TableReader {
 public:
  virtual ~TableReader() = default;

  /// The file's path, or the name of a table in memory.
  const std::string& name() const { return name_; }
  bool has_header() const { return has_header_; }
  /// Each column's name, which may be empty. Without a header they are "1", "2" and so on.
  const std::vector<std::string>& names() const { return names_; }
  /// The index of the column with this name, in any letter case. Failing that, `name` is a
  /// column's number from 1, unless the header itself consists of such numbers.
  std::size_t column(std::string_view name) const;
  /// True if most of the column's cells in the first rows are numbers.
  bool is_numeric(std::size_t column) const { return columns_[column].is_numeric(); }
  /// True if all of the column's cells in the first rows are empty, "NA" or the like.
  bool is_blank(std::size_t column) const { return columns_[column].is_blank(); }

  /// Moves to the first or the next row of data. False at the end. Fails if there are no rows.
  virtual bool next() = 0;

  /// A cell of the current row, as text.
  virtual std::string cell(std::size_t column) const = 0;
  /// The cell as a finite number. Fails if it is not one.
  virtual double number(std::size_t column) const = 0;
  /// The cell as a whole number, exact even past 2^53. Fails if it is not one.
  virtual std::int64_t integer(std::size_t column) const;
  /// Fails with a message that gives the cell's row and column, and then `cause`.
  [[noreturn]] void refuse(std::size_t column, std::string_view cause) const;

  /// The current row's number, from 1. A file's header counts, as it does in a spreadsheet.
  virtual std::int64_t row() const = 0;
  /// How many empty rows were skipped between rows of data so far.
  virtual std::int64_t empty_rows() const { return 0; }
  /// How much of the table has been read, from 0 to 1; always 0 for a pipe.
  virtual double progress() const = 0;

 protected:
  explicit TableReader(std::string name) : name_(std::move(name)) {}

  /// `header` is empty if the table has none.
  void set_columns(std::vector<std::string> header, std::vector<ColumnSurvey> columns);
  /// `number(column)`, which must be whole and too small to have been rounded.
  std::int64_t exact_integer(std::size_t column) const;

 private:
  std::string name_;
  bool has_header_ = false;
  std::vector<std::string> names_;
  std::vector<ColumnSurvey> columns_;
};

/// A cell in quotes for a message, cut short if it is long.
std::string quoted_cell(std::string_view cell);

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
