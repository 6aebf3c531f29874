#include "io/tables/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "base/error_context.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/input_file.h"
#include "io/json/reader.h"
#include "io/tables/layout.h"
#include "io/tables/numbers.h"
#include "io/tables/rows.h"

namespace netlift::io {

namespace {

template <class Integer>
std::optional<Integer> digits_in(std::string_view word) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

bool is_titled_total(const Row& row) {
  const std::string& first = *std::ranges::find_if_not(row.cells, &std::string::empty);
  const std::string word = lower_case(trimmed(first, ":"));
  return word == "total" || word == "totals" || word == "grand total" || word == "sum";
}

std::string in_quotes(std::string_view cell) {
  constexpr std::size_t most_shown = 40;
  return text('"', cell.substr(0, most_shown), cell.size() > most_shown ? "...\"" : "\"");
}

// Such text may well be what was asked for, or a number with a no-break space.
std::string advice_unless_utf8(std::span<const std::string> words) {
  return std::ranges::all_of(words, is_utf8) ? ""
                                             : text("; the text is not UTF-8", encoding_advice);
}

std::unique_ptr<InputFile> opened_as_text(const std::filesystem::path& path,
                                          const std::string& encoding) {
  auto file = std::make_unique<InputFile>(path);
  file->decode_from(encoding);
  return file;
}

}  // namespace

struct TableReader::Parts {
  Parts(std::unique_ptr<InputFile> opened, const TableOptions& options)
      : file(std::move(opened)),
        layout(layout_of(file->unread(), file->is_at_last_block(), options)),
        splitter(*file, layout.separator),
        names(layout.header) {
    while (names.size() < layout.width) names.push_back(text(names.size() + 1));
  }

  bool advance() {
    const bool is_first = row.number == 0;
    const std::int64_t previous = row.number;
    do {
      const bool has_row = splitter.next(row);
      // That is how pandas writes a missing value in a table of one column.
      require(layout.width > 1 || splitter.last_quoted_blank() < layout.first_row, "row ",
              splitter.last_quoted_blank(), " holds a missing value");
      if (has_row) continue;
      require(!is_first, "the table has a header but no rows");
      // Only at the end is it known that "Total" is not one of the column's values.
      require(total_row != previous, "row ", previous,
              " looks like the totals of the rows above it; delete it");
      return false;
    } while (row.number < layout.first_row);
    if (!is_first) empty_rows += row.number - previous - 1;
    if (total_row == 0 && !is_first && is_titled_total(row)) total_row = row.number;
    while (row.cells.size() > layout.width && row.cells.back().empty()) row.cells.pop_back();
    require(row.cells.size() == layout.width, "row ", row.number, " has ", row.cells.size(),
            row.cells.size() == 1 ? " cell" : " cells", " but ",
            layout.header.empty() ? "most rows have " : "the header has ", layout.width,
            layout.width == 1 && layout.separator == ',' ? "; see --decimal" : "");
    return true;
  }

  std::unique_ptr<InputFile> file;
  TableLayout layout;
  RowSplitter splitter;
  std::vector<std::string> names;
  Row row;
  std::int64_t total_row = 0;
  std::int64_t empty_rows = 0;
  // Where the first rows showed no decimal mark: what later cells were taken to show.
  bool has_assumed_point = false;
  bool has_met_comma = false;
};

TableReader::TableReader(const std::filesystem::path& path, const TableOptions& options)
    : TableReader(
          with_context(path.string(), [&] { return opened_as_text(path, options.encoding); }),
          options) {}

TableReader::TableReader(std::unique_ptr<InputFile> file, const TableOptions& options)
    : parts_(with_context(std::string(file->name()),
                          [&] { return std::make_unique<Parts>(std::move(file), options); })) {}

TableReader::TableReader(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

const std::string& TableReader::name() const { return parts_->file->name(); }
bool TableReader::has_header() const { return !parts_->layout.header.empty(); }
const std::vector<std::string>& TableReader::names() const { return parts_->names; }
bool TableReader::is_numeric(std::size_t column) const { return parts_->layout.is_numeric[column]; }
bool TableReader::is_blank(std::size_t column) const { return parts_->layout.is_blank[column]; }
const std::string& TableReader::cell(std::size_t column) const { return parts_->row.cells[column]; }
std::int64_t TableReader::row() const { return parts_->row.number; }
std::int64_t TableReader::empty_rows() const { return parts_->empty_rows; }
double TableReader::progress() const { return parts_->file->progress(); }

bool TableReader::next() {
  return with_context(name(), [&] { return parts_->advance(); });
}

std::size_t TableReader::column(std::string_view name) const {
  name = trimmed(name);
  const auto only = [&](const auto& matches) -> std::optional<std::size_t> {
    const auto found = std::ranges::find_if(names(), matches);
    if (found == names().end()) return std::nullopt;
    require(std::none_of(found + 1, names().end(), matches), this->name(),
            ": several columns are named \"", name, "\"; give a column's number instead");
    return found - names().begin();
  };
  if (const auto exact = only([&](const std::string& one) { return one == name; })) return *exact;
  const std::string lower = lower_case(name);
  if (const auto alike = only([&](const std::string& one) { return lower_case(one) == lower; })) {
    return *alike;
  }
  const std::size_t number = digits_in<std::size_t>(name).value_or(0);
  // Under pandas's header 0,1,2 a list such as 1,2,3 would mix names and places.
  const bool has_numbers_for_names = std::ranges::any_of(names(), [&](const std::string& one) {
    return digits_in<std::size_t>(one).value_or(SIZE_MAX) <= names().size();
  });
  if (number >= 1 && number <= names().size() && !has_numbers_for_names) return number - 1;
  fail(this->name(), ": there is no column \"", name, "\"",
       has_header() ? suggestion(name, names())
                    : text("; with no header, the columns are 1 to ", names().size()),
       advice_unless_utf8(names()));
}

double TableReader::number(std::size_t column) const {
  const std::string& word = cell(column);
  const TableLayout& layout = parts_->layout;
  const char mark = layout.decimal_mark != 0 ? layout.decimal_mark : decimal_mark_of(word);
  const std::optional<double> value = parse_cell(word, mark != 0 ? mark : '.');
  if (!value || !std::isfinite(*value)) {
    if (word.empty()) refuse(column, "the cell is empty, but a number is needed");
    if (value || !is_number(word)) refuse(column, text(in_quotes(word), " is not a number"));
    refuse(column, text(in_quotes(word), " does not have this table's decimal mark, which is \"",
                        mark, "\"; see --decimal"));
  }
  if (layout.decimal_mark != 0) return *value;
  constexpr std::string_view advice = "; say --decimal point or --decimal comma";
  if (mark == 0 && word.find_first_of(".,") != word.npos && parse_cell(word, ',') != value) {
    // Semicolons are the sign of a country where "1.234" is more than a thousand.
    if (layout.separator == ';' || word.find(',') != word.npos || parts_->has_met_comma) {
      refuse(column,
             text(in_quotes(word), " may be ", *value, " or ", *parse_cell(word, ','), advice));
    }
    parts_->has_assumed_point = true;
  }
  if (mark == ',' && parts_->has_assumed_point) {
    refuse(column, text(in_quotes(word),
                        " has a decimal comma, and a point was taken for one before it", advice));
  }
  parts_->has_met_comma |= mark == ',';
  return *value;
}

std::int64_t TableReader::integer(std::size_t column) const {
  if (const auto exact = digits_in<std::int64_t>(cell(column))) return *exact;
  const double value = number(column);
  // From 2^53 up, a number that was written with a point or an exponent may have been rounded.
  if (value != std::trunc(value) || std::abs(value) >= 0x1p53) {
    refuse(column,
           text(in_quotes(cell(column)), " is not a whole number of 64 bits, in plain digits"));
  }
  return static_cast<std::int64_t>(value);
}

void TableReader::refuse(std::size_t column, std::string_view cause) const {
  const bool is_named = has_header() && !names()[column].empty();
  fail(name(), ": row ", row(), ", column ",
       is_named ? in_quotes(names()[column]) : text(column + 1), ": ", cause,
       advice_unless_utf8({&cell(column), 1}));
}

}  // namespace netlift::io
