#include "io/tables/csv_reader.h"

#include <algorithm>
#include <utility>

#include "base/error_context.h"
#include "base/option.h"
#include "base/text/strings.h"

namespace netlift::io {
namespace {

bool is_titled_total(const Row& row) {
  const std::string& first = *std::ranges::find_if_not(row.cells, &std::string::empty);
  const std::string word = lower_case(trimmed(first, ":"));
  return word == "total" || word == "totals" || word == "grand total" || word == "sum";
}

TableLayout layout_of_file(const InputFile& file, const TableOptions& options) {
  return with_context(
      file.name(), [&] { return infer_layout(file.unread(), file.is_at_last_block(), options); });
}

}  // namespace

CsvReader::CsvReader(std::unique_ptr<InputFile> file, const TableOptions& options)
    : TableReader(file->name()),
      file_(std::move(file)),
      layout_(layout_of_file(*file_, options)),
      splitter_(*file_, layout_.separator),
      // Spreadsheets separate with semicolons in the countries that write decimal commas.
      numbers_(layout_.decimal_mark, layout_.separator == ';') {
  set_columns(layout_.header, layout_.columns);
}

bool CsvReader::next() {
  return with_context(name(), [&] { return read_row(); });
}

double CsvReader::number(std::size_t column) const {
  return numbers_.number(row_.cells[column], *this, column);
}

bool CsvReader::read_row() {
  const std::int64_t previous = row_.number;
  const bool is_first = previous == 0;
  do {
    const bool has_row = splitter_.next(row_);
    // In a table of one column, pandas writes a missing value as a row that holds only "".
    require(layout_.width > 1 || splitter_.last_quoted_blank() < layout_.first_row, "row ",
            splitter_.last_quoted_blank(), " holds a missing value");
    if (has_row) continue;
    require(!is_first, "the table has a header but no rows");
    // "Total" may be an ordinary value of its column, unless only the last row has it.
    require(total_row_ != previous, "row ", previous,
            " looks like the totals of the rows above it; delete it");
    return false;
  } while (row_.number < layout_.first_row);
  if (!is_first) empty_rows_ += row_.number - previous - 1;
  if (total_row_ == 0 && !is_first && is_titled_total(row_)) total_row_ = row_.number;

  std::vector<std::string>& cells = row_.cells;
  while (cells.size() > layout_.width && cells.back().empty()) cells.pop_back();
  if (cells.size() == layout_.width) return true;
  fail("row ", row_.number, " has ", cells.size(), cells.size() == 1 ? " cell" : " cells", " but ",
       has_header() ? "the header has " : "most rows have ", layout_.width,
       layout_.width == 1 && layout_.separator == ',' ? "; see " + option("decimal") : "");
}

}  // namespace netlift::io
