#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace netlift::io {

class InputFile;

/// Whatever is not given is told from the table's first rows.
struct TableOptions {
  std::optional<bool> has_header;
  char separator = 0;
  /// '.' or ','.
  char decimal_mark = 0;
  /// As iconv names it. It is never guessed: with none, the cells are the file's own bytes.
  std::string encoding;
};

/// Reads a CSV or TSV file or pipe as people and spreadsheets save it, one row at a time.
/// Every error starts with the path, and names the row and column where it can.
///
///     TableReader table("iris.csv");
///     const std::size_t width = table.column("petal width"), kind = table.column("species");
///     while (table.next()) use(table.number(width), table.cell(kind));
class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path, const TableOptions& options = {});
  /// The file is being decoded already.
  TableReader(std::unique_ptr<InputFile> file, const TableOptions& options);
  TableReader(TableReader&&) noexcept;
  ~TableReader();

  /// The path.
  const std::string& name() const;
  bool has_header() const;
  /// Each column's name. Without a header they are "1", "2" and so on; under one, some may be
  /// empty.
  const std::vector<std::string>& names() const;
  /// The index of the column with this name, in any letter case, or else of this number from 1,
  /// unless such numbers are names here.
  std::size_t column(std::string_view name) const;
  /// True if most of the column's cells in the first rows are numbers.
  bool is_numeric(std::size_t column) const;
  /// True if all of those cells are empty, "NA" or the like.
  bool is_blank(std::size_t column) const;

  /// Moves to the first or the next row of data, passing over empty ones. False at the end.
  /// Fails if the table has no such row at all.
  bool next();

  /// A cell of the current row, unquoted and trimmed.
  const std::string& cell(std::size_t column) const;
  /// The cell as a finite number. Fails if it is none.
  double number(std::size_t column) const;
  /// The cell as a whole number, exact even past 2^53. Fails if it is none.
  std::int64_t integer(std::size_t column) const;
  /// Fails with the place of the cell before `cause`.
  [[noreturn]] void refuse(std::size_t column, std::string_view cause) const;

  /// The current row's number, as a spreadsheet shows it.
  std::int64_t row() const;
  /// How many were passed over between rows of data so far.
  std::int64_t empty_rows() const;
  /// How much of the file has been read, from 0 to 1; 0 for a pipe.
  double progress() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace netlift::io
