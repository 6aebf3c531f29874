#include "io/tables/rows.h"

#include <streambuf>

#include "base/fail.h"
#include "base/text/strings.h"

namespace netlift::io {
namespace {

constexpr int end_of_text = std::streambuf::traits_type::eof();

}  // namespace

bool RowSplitter::next(Row& row) {
  while (source_.sgetc() != end_of_text) {
    row.number = ++row_number_;
    row.cells.clear();
    row_bytes_ = 0;
    const bool is_quoted = source_.sgetc() == '"';
    bool is_empty = true;
    int last = 0;
    do {
      last = read_cell(row.cells.emplace_back());
      is_empty &= row.cells.back().empty();
      if (separator_ == ' ' && row.cells.back().empty()) row.cells.pop_back();
      require(row.cells.size() <= max_columns, ErrorKind::limit, "row ", row_number_,
              " has more than ", max_columns, " cells");
    } while (last == separator_);
    if (last == '\r' && source_.sgetc() == '\n') take();
    if (!is_empty) return true;
    if (is_quoted && row.cells.size() == 1) last_quoted_blank_ = row_number_;
  }
  return false;
}

int RowSplitter::take() {
  require(++row_bytes_ <= max_row_bytes, "row ", row_number_, " is longer than ",
          max_row_bytes >> 20, " MiB; is a quote left open?");
  return source_.sbumpc();
}

// Returns the character that ended the cell: the separator, a line end or the end of the text.
int RowSplitter::read_cell(std::string& cell) {
  int letter = take();
  while (letter == ' ' && separator_ != ' ') letter = take();
  if (letter == '"') {
    read_quoted(cell);
    letter = take();
  }
  for (; letter != separator_ && letter != '\n' && letter != '\r' && letter != end_of_text;
       letter = take()) {
    cell += static_cast<char>(letter);
  }
  if (const std::string_view core = trimmed(cell); core.size() != cell.size()) cell = core;
  return letter;
}

void RowSplitter::read_quoted(std::string& cell) {
  for (int letter = take(); letter != '"' || source_.sgetc() == '"'; letter = take()) {
    require(letter != end_of_text, "row ", row_number_, " opens a quote that is never closed");
    cell += static_cast<char>(letter == '"' ? take() : letter);
  }
}

}  // namespace netlift::io
