#include "data/table_layout.h"

#include <algorithm>
#include <map>
#include <span>
#include <sstream>

#include "data/table_numbers.h"
#include "data/table_rows.h"
#include "tensor/fail.h"

namespace netlift::data {
namespace {

using Rows = std::span<const Row>;

constexpr std::size_t most_rows_sampled = 1000;

std::vector<Row> sample_rows(std::string_view start, bool is_whole, char separator) {
  std::stringbuf source{std::string(start)};
  RowSplitter splitter(source, separator);
  std::vector<Row> rows;
  try {
    for (Row row; rows.size() < most_rows_sampled && splitter.next(row);) rows.push_back(row);
  } catch (const Error&) {
    // The sample may end inside a quote, or this may not be the separator. The reader reports a
    // real fault when it gets there.
    return rows;
  }
  if (!is_whole && rows.size() > 1) rows.pop_back();
  return rows;
}

// The commonest value of `measure`, or the largest of several, and how many rows have it.
template <class Measure>
std::pair<std::size_t, std::size_t> commonest(Rows rows, const Measure& measure) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) ++counts[measure(row)];
  std::pair<std::size_t, std::size_t> best;
  for (const auto& entry : counts) {
    if (entry.second >= best.second) best = entry;
  }
  return best;
}

std::size_t cell_count(const Row& row) { return row.cells.size(); }
std::size_t filled_count(const Row& row) {
  return row.cells.size() - std::ranges::count(row.cells, "");
}
std::string_view cell_at(const Row& row, std::size_t column) {
  return column < row.cells.size() ? row.cells[column] : std::string_view();
}

// The one that splits the most rows alike. A comma loses a tie, since it may be a decimal mark.
char separator_of(std::string_view start, bool is_whole) {
  // Excel's way to say it.
  const std::string_view first_line = start.substr(0, start.find_first_of("\r\n"));
  if (first_line.size() == 5 && first_line.starts_with("sep=")) return first_line[4];
  char best = 0;
  std::size_t most_alike = 0;
  for (const char separator : {'\t', ';', '|', ','}) {
    const auto [width, alike] = commonest(sample_rows(start, is_whole, separator), cell_count);
    if (width < 2 || alike <= most_alike) continue;
    best = separator;
    most_alike = alike;
  }
  if (best != 0) return best;
  // NumPy's savetxt puts spaces between numbers.
  const std::vector<Row> rows = sample_rows(start, is_whole, ' ');
  const bool has_spaces =
      commonest(rows, cell_count).first > 1 && std::ranges::all_of(rows.back().cells, is_number);
  return has_spaces ? ' ' : ',';
}

// Leaves out the empty columns that a separator at the end of each row makes.
std::size_t width_of(Rows rows) {
  std::size_t width = commonest(rows, cell_count).first;
  const auto is_filled = [&](const Row& row) { return !cell_at(row, width - 1).empty(); };
  while (width > 1 && std::ranges::none_of(rows, is_filled)) --width;
  return width;
}

std::vector<bool> numeric_columns(Rows rows, std::size_t width) {
  std::vector<std::int64_t> lead(width);
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < std::min(width, row.cells.size()); ++column) {
      if (!row.cells[column].empty()) lead[column] += is_number(row.cells[column]) ? 3 : -2;
    }
  }
  std::vector<bool> is_numeric;
  for (const std::int64_t votes : lead) is_numeric.push_back(votes > 0);
  return is_numeric;
}

// Whether the first of the rows names the columns of the rest.
bool starts_with_header(Rows rows, std::size_t width) {
  const Row& first = rows[0];
  if (std::ranges::none_of(first.cells, is_number)) return true;
  const std::vector<bool> is_numeric = numeric_columns(rows.subspan(1), width);
  std::string_view word;
  std::size_t counted = 0;
  bool counts_from_zero = true;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string_view cell = cell_at(first, column);
    if (is_number(cell)) {
      counts_from_zero &= cell == text(counted++);
    } else if (is_numeric[column] && word.empty()) {
      word = cell;
    }
  }
  // pandas numbers the columns that have no names, and leaves the index's name empty.
  if (counts_from_zero && counted > 1 && (first.cells[0].empty() || !word.empty())) return true;
  const auto refuse = [&](const auto&... cause) {
    fail("row ", first.number, " may be a header or data, as it holds ", cause...,
         "; say --header yes or --header no");
  };
  if (counts_from_zero && counted > 2 && rows.size() > 1) refuse("0, 1, 2 and so on");
  if (!word.empty()) refuse("numbers but also \"", word, "\"");
  return false;
}

// Titles and notes above a table fill fewer cells than its rows do.
Rows without_titles(Rows rows) {
  const std::size_t usual = commonest(rows, filled_count).first;
  const auto is_title = [&](const Row& row) {
    // The first column often has no name.
    return filled_count(row) + (row.cells[0].empty() ? 1 : 0) < usual;
  };
  return {std::ranges::find_if_not(rows, is_title), rows.end()};
}

char decimal_mark_in(Rows rows, const std::vector<bool>& is_numeric) {
  std::map<char, std::size_t> counts;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < is_numeric.size(); ++column) {
      if (is_numeric[column]) ++counts[decimal_mark_of(cell_at(row, column))];
    }
  }
  if ((counts['.'] == 0) == (counts[','] == 0)) return 0;
  return counts['.'] > 0 ? '.' : ',';
}

}  // namespace

TableLayout layout_of(std::string_view start, bool is_whole, const TableOptions& options) {
  require(start.find('\0') == start.npos,
          "the table is UTF-16, a workbook or not text at all; save it as CSV in UTF-8");
  TableLayout layout{options.separator != 0 ? options.separator : separator_of(start, is_whole)};
  const std::vector<Row> sample = sample_rows(start, is_whole, layout.separator);
  require(!sample.empty(), start.find('"') == start.npos
                               ? "the file is empty"
                               : "the first row is empty or opens a quote that is never closed");
  Rows rows = sample;
  if (rows.size() > 1 && start.starts_with("sep=")) rows = rows.subspan(1);
  layout.width = width_of(rows);

  // Short rows at the top are titles only if a header follows. Otherwise they are faulty data.
  const auto is_header = [&](Rows from) {
    return options.has_header ? *options.has_header : starts_with_header(from, layout.width);
  };
  const Rows below_titles = without_titles(rows);
  const bool has_titles = below_titles.size() < rows.size() && is_header(below_titles);
  if (has_titles) rows = below_titles;
  layout.first_row = rows[0].number;
  if (has_titles || is_header(rows)) {
    layout.header = rows[0].cells;
    while (layout.header.size() > layout.width && layout.header.back().empty()) {
      layout.header.pop_back();
    }
    layout.width = layout.header.size();
    // NumPy's savetxt writes a header as a comment.
    if (layout.header[0].starts_with("# ")) layout.header[0].erase(0, 2);
    ++layout.first_row;
    rows = rows.subspan(1);
  }
  layout.is_numeric = numeric_columns(rows, layout.width);
  layout.decimal_mark =
      options.decimal_mark != 0 ? options.decimal_mark : decimal_mark_in(rows, layout.is_numeric);
  return layout;
}

}  // namespace netlift::data
