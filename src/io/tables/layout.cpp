#include "io/tables/layout.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>

#include "base/fail.h"
#include "base/option.h"
#include "io/common/input_file.h"
#include "io/tables/numbers.h"
#include "io/tables/rows.h"

namespace netlift::io {
namespace {

using Rows = std::span<const Row>;

std::vector<Row> sample_rows(std::string_view start, bool is_whole, char separator) {
  std::stringbuf source{std::string(start)};
  RowSplitter splitter(source, separator);
  std::vector<Row> rows;
  try {
    for (Row row; rows.size() < max_sampled_rows && splitter.next(row);) rows.push_back(row);
  } catch (const Error&) {
    // The sample may end inside a quote, or this may not be the separator. The reader reports a
    // real fault when it gets there.
    return rows;
  }
  if (!is_whole && rows.size() > 1) rows.pop_back();
  return rows;
}

// The most frequent value of `measure`, and how many rows have it. The larger value wins a tie.
template <class Measure>
std::pair<std::size_t, std::size_t> most_frequent(Rows rows, const Measure& measure) {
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

// The share of the cells in the sample's last row that are numbers, if split at this separator.
double share_of_numbers(std::string_view start, bool is_whole, char separator) {
  const std::vector<Row> rows = sample_rows(start, is_whole, separator);
  if (rows.empty()) return 0;
  const std::vector<std::string>& cells = rows.back().cells;
  return static_cast<double>(std::ranges::count_if(cells, is_number)) / cells.size();
}

// Picks the separator that splits the most rows into the same number of cells. A comma may be a
// decimal mark instead, so it loses a tie, and also loses to a separator that yields as large a
// share of numbers.
char separator_of(std::string_view start, bool is_whole, char decimal_mark) {
  // Excel declares the separator in a first line such as "sep=;".
  const std::string_view first_line = start.substr(0, start.find_first_of("\r\n"));
  if (first_line.size() == 5 && first_line.starts_with("sep=")) return first_line[4];
  char best = 0;
  std::size_t most_alike = 0;
  for (const char separator : {'\t', ';', '|', ','}) {
    const auto [width, alike] = most_frequent(sample_rows(start, is_whole, separator), cell_count);
    if (width < 2 || alike <= most_alike) continue;
    if (separator == ',' && (best != 0 || decimal_mark == ',')) {
      const char rival = best != 0 ? best : ';';
      const double share = share_of_numbers(start, is_whole, rival);
      if (share > 0 && share >= share_of_numbers(start, is_whole, ',')) return rival;
    }
    best = separator;
    most_alike = alike;
  }
  if (best != 0) return best;
  // NumPy's savetxt puts spaces between numbers.
  const std::vector<Row> rows = sample_rows(start, is_whole, ' ');
  const bool has_spaces = most_frequent(rows, cell_count).first > 1 &&
                          std::ranges::all_of(rows.back().cells, is_number);
  return has_spaces ? ' ' : ',';
}

// Leaves out the empty columns that a separator at the end of each row makes.
std::size_t width_of(Rows rows) {
  std::size_t width = most_frequent(rows, cell_count).first;
  const auto is_filled = [&](const Row& row) { return !cell_at(row, width - 1).empty(); };
  while (width > 1 && std::ranges::none_of(rows, is_filled)) --width;
  return width;
}

std::vector<ColumnSurvey> survey_columns(Rows rows, std::size_t width) {
  std::vector<ColumnSurvey> columns(width);
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < width; ++column)
      columns[column].add(cell_at(row, column));
  }
  return columns;
}

bool has_fractions(Rows rows) {
  return std::ranges::any_of(rows, [](const Row& row) {
    return std::ranges::any_of(row.cells,
                               [](const std::string& cell) { return decimal_mark_of(cell) != 0; });
  });
}

std::vector<double> numbers_of(const Row& row) {
  std::vector<double> numbers;
  for (const std::string& cell : row.cells) {
    if (is_number(cell))
      numbers.push_back(*parse_cell(cell, decimal_mark_of(cell) == ',' ? ',' : '.'));
  }
  return numbers;
}

bool is_ordered(const std::vector<double>& numbers) {
  return std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end() ||
         std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end();
}

// True if the first row looks like a header made of numbers, such as wavelengths or sensor numbers.
// They must be sorted, and differ from the rows below: either they alone are whole numbers, or they
// alone are sorted although there are too many for that to be chance.
bool starts_with_numeric_header(Rows rows) {
  constexpr std::size_t min_rows = 6;
  constexpr std::size_t too_many_for_chance = 8;
  const std::vector<double> first = numbers_of(rows[0]);
  if (rows.size() < min_rows || first.size() < 3 || !is_ordered(first)) return false;
  const auto is_fraction = [](double number) { return number != std::trunc(number); };
  bool is_alone_whole = std::ranges::none_of(first, is_fraction);
  bool is_alone_ordered = first.size() >= too_many_for_chance;
  for (const Row& row : rows.subspan(1)) {
    const std::vector<double> numbers = numbers_of(row);
    is_alone_whole &= std::ranges::any_of(numbers, is_fraction);
    is_alone_ordered &= !is_ordered(numbers);
  }
  return is_alone_whole || is_alone_ordered;
}

// Whether a row's numbers are years that follow each other.
bool is_run_of_years(const Row& row) {
  const std::vector<double> years = numbers_of(row);
  const auto jumps = [](double year, double next) { return next != year + 1; };
  return years.size() > 1 && years.front() >= 1900 && years.back() <= 2100 &&
         std::ranges::adjacent_find(years, jumps) == years.end();
}

// Detects a first row that may be data with bad cells, such as "NA" or "5%", rather than a header.
// If all its cells in the numeric columns are like that, returns one of them; otherwise nothing.
std::string_view faulty_number_in(const Row& row, const std::vector<ColumnSurvey>& columns) {
  std::string_view found;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::string_view cell = cell_at(row, column);
    if (!columns[column].is_numeric() || cell.empty()) continue;
    if (!is_missing(cell) && !is_formatted_number(cell)) return {};
    found = cell;
  }
  return found;
}

// Whether the first of the rows names the columns of the rest.
bool starts_with_header(Rows rows, std::size_t width) {
  const Row& first = rows[0];
  if (std::ranges::all_of(first.cells, is_missing)) return false;
  const auto refuse = [&](const auto&... cause) {
    fail("row ", first.number, " may be a header or data, as it holds ", cause..., "; say ",
         option("header", "yes"), " or ", option("header", "no"));
  };
  const std::vector<ColumnSurvey> columns = survey_columns(rows.subspan(1), width);
  if (std::ranges::none_of(first.cells, is_number)) {
    const std::string_view faulty = faulty_number_in(first, columns);
    if (!faulty.empty()) refuse("\"", faulty, "\" above numbers");
    return true;
  }
  std::string_view word;
  std::size_t counted = 0;
  bool counts_from_zero = true;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string_view cell = cell_at(first, column);
    if (is_number(cell)) {
      counts_from_zero &= cell == text(counted++);
    } else if (columns[column].is_numeric() && word.empty()) {
      word = cell;
    }
  }
  // pandas numbers the columns that have no names, and leaves the index's name empty.
  if (counts_from_zero && counted > 1 && (first.cells[0].empty() || !word.empty())) return true;
  if (counts_from_zero && rows.size() > 1 && (counted > 2 || has_fractions(rows))) {
    refuse("the columns' numbers from 0");
  }
  if (is_run_of_years(first) && rows.size() > 1) refuse("years in a row");
  if (!word.empty()) refuse("numbers but also \"", word, "\"");
  if (starts_with_numeric_header(rows)) refuse("numbers in order, unlike the rows below");
  return false;
}

// Titles and notes above a table fill fewer cells than its rows do.
Rows without_titles(Rows rows) {
  const std::size_t usual = most_frequent(rows, filled_count).first;
  const auto is_title = [&](const Row& row) {
    // The first column often has no name.
    return filled_count(row) + (row.cells[0].empty() ? 1 : 0) < usual;
  };
  return {std::ranges::find_if_not(rows, is_title), rows.end()};
}

// A header that leaves a few columns unnamed has as few filled cells as a title. The difference is
// that numbers come straight after it.
bool is_header_with_gaps(const Row& above, const Row& below) {
  return cell_count(above) == cell_count(below) && 2 * filled_count(above) > filled_count(below) &&
         std::ranges::any_of(below.cells, is_number);
}

// R's write.table quotes the header and the rows' names, and leaves the column of those names out
// of the header.
bool has_row_names_of_r(std::string_view start) {
  return start.starts_with('"') && start.substr(start.find('\n') + 1).starts_with('"');
}

void take_header(TableLayout& layout, const Row& row, std::string_view start) {
  std::vector<std::string>& header = layout.header = row.cells;
  // NumPy's savetxt writes a header as a comment.
  if (header[0].starts_with("# ")) header[0].erase(0, 2);
  if (header[0] == "#" && header.size() == layout.width + 1) header.erase(header.begin());
  if (header.size() + 1 == layout.width && has_row_names_of_r(start))
    header.emplace(header.begin());
  while (header.size() > layout.width && header.back().empty()) header.pop_back();
  layout.width = header.size();
}

char decimal_mark_in(Rows rows, const std::vector<ColumnSurvey>& columns) {
  std::map<char, std::size_t> counts;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].is_numeric()) ++counts[decimal_mark_of(cell_at(row, column))];
    }
  }
  if ((counts['.'] == 0) == (counts[','] == 0)) return 0;
  return counts['.'] > 0 ? '.' : ',';
}

}  // namespace

TableLayout infer_layout(std::string_view start, bool is_whole, const TableOptions& options) {
  require(start.find('\0') == start.npos, "the table is not UTF-8, and may be UTF-16",
          encoding_advice());
  TableLayout layout{options.separator != 0 ? options.separator
                                            : separator_of(start, is_whole, options.decimal_mark)};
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
  const bool has_titles = below_titles.size() < rows.size() && is_header(below_titles) &&
                          !(options.has_header && is_header_with_gaps(rows[0], below_titles[0]));
  if (has_titles) rows = below_titles;
  layout.first_row = rows[0].number;
  if (has_titles || is_header(rows)) {
    take_header(layout, rows[0], start);
    ++layout.first_row;
    rows = rows.subspan(1);
  }
  layout.columns = survey_columns(rows, layout.width);
  layout.decimal_mark =
      options.decimal_mark != 0 ? options.decimal_mark : decimal_mark_in(rows, layout.columns);
  return layout;
}

}  // namespace netlift::io
