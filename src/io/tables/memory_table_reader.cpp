#include "io/tables/memory_table_reader.h"

#include <cmath>
#include <utility>

#include "base/error_context.h"
#include "base/text/strings.h"
#include "tensor/element_text.h"
#include "tensor/elements.h"

namespace netlift::io {
namespace {

std::int64_t length_of(const Column& column) {
  const auto* numbers = std::get_if<Tensor>(&column.cells);
  if (numbers == nullptr) return std::ssize(std::get<std::vector<std::string>>(column.cells));
  require(*numbers && numbers->rank() == 1 && numbers->dtype() != DType::complex64, "the column \"",
          column.name, "\" must be text, or real numbers along one axis");
  return numbers->size();
}

std::int64_t row_count(const Table& table) {
  require(!table.columns.empty(), "the table has no columns");
  const std::int64_t rows = length_of(table.columns[0]);
  for (const Column& column : table.columns) {
    require(length_of(column) == rows, "the column \"", column.name, "\" has ", length_of(column),
            " rows but the first has ", rows);
  }
  require(rows > 0, "the table has no rows");
  return rows;
}

}  // namespace

MemoryTableReader::MemoryTableReader(const Table& table, char decimal_mark)
    : TableReader(table.name),
      table_(table),
      rows_(with_context(table.name, [&] { return row_count(table); })),
      text_numbers_(decimal_mark, false) {
  std::vector<std::string> header;
  std::vector<ColumnSurvey> surveys;
  const std::int64_t sampled = std::min<std::int64_t>(rows_, max_sampled_rows);
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    ColumnSurvey& survey = surveys.emplace_back();
    // One value settles that a tensor is numeric, and wide tables have thousands of them.
    const auto is_settled = [&] { return numbers_in(column) != nullptr && survey.is_numeric(); };
    for (std::int64_t index = 0; index < sampled && !is_settled(); ++index) {
      survey.add(trimmed(cell_at(index, column)));
    }
    header.push_back(table.columns[column].name);
  }
  if (std::ranges::all_of(header, &std::string::empty)) header.clear();
  set_columns(std::move(header), std::move(surveys));
}

std::string MemoryTableReader::cell_at(std::int64_t index, std::size_t column) const {
  if (const Tensor* numbers = numbers_in(column)) {
    return std::isnan(ElementReader<double>(*numbers)[index]) ? "" : element_text(*numbers, index);
  }
  return std::get<std::vector<std::string>>(table_.columns[column].cells)[index];
}

std::string MemoryTableReader::cell(std::size_t column) const { return cell_at(index_, column); }

double MemoryTableReader::number(std::size_t column) const {
  if (const Tensor* numbers = numbers_in(column)) {
    const double value = ElementReader<double>(*numbers)[index_];
    if (std::isfinite(value)) return value;
  }
  // The parser also words the refusal of NaN and infinity, as it does for a file.
  return text_numbers_.number(trimmed(cell(column)), *this, column);
}

std::int64_t MemoryTableReader::integer(std::size_t column) const {
  const Tensor* numbers = numbers_in(column);
  const bool is_floats = numbers != nullptr && is_float(numbers->dtype());
  return is_floats ? exact_integer(column) : TableReader::integer(column);
}

}  // namespace netlift::io
