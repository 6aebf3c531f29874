#include "cli/print_prediction.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/terminal.h"
#include "tensor/class_scores.h"
#include "tensor/element_text.h"
#include "tensor/elements.h"

namespace netlift::cli {
namespace {

constexpr std::int64_t max_rows_shown = 10;
constexpr std::int64_t max_columns_shown = 10;

void print_omitted_rows(std::int64_t rows) {
  if (rows <= max_rows_shown) return;
  print_line(text("  ... and ", with_commas(rows - max_rows_shown), " more rows; -o writes all"));
}

void print_classes(const Classes& classes, std::int64_t top) {
  const bool is_share = are_probabilities(classes.scores);
  const std::int64_t rows = classes.rows();
  TextTable table{{}, {"", TextTable::right}, {}, {}};
  for (std::int64_t row = 0; row < std::min(rows, max_rows_shown); ++row) {
    std::string heading = rows > 1 ? text("row ", row) : "";
    for (const auto& [index, label, score] : classes.top(top, row)) {
      table.add({std::exchange(heading, ""),
                 is_share ? fmt::format("{:.2f}%", 100 * score) : fmt::format("{:.6g}", score),
                 classes.labels ? label : "",
                 classes.labels ? text("(class ", index, ")") : text("class ", index)});
    }
  }
  table.print("  ");
  print_omitted_rows(rows);
}

void print_values(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  const std::int64_t columns = tensor.rank() == 0 ? 1 : tensor.shape().back();
  const std::int64_t rows = tensor.size() / columns;
  const ElementReader<double> values(tensor);
  for (std::int64_t row = 0; row < std::min(rows, max_rows_shown); ++row) {
    std::string line;
    for (std::int64_t column = 0; column < std::min(columns, max_columns_shown); ++column) {
      const std::int64_t index = row * columns + column;
      line += is_float(tensor.dtype()) ? fmt::format(" {:>11.6g}", values[index])
                                       : fmt::format(" {:>6}", element_text(tensor, index));
    }
    if (columns > max_columns_shown) line += text("  ... ", columns - max_columns_shown, " more");
    print_line(line);
  }
  print_omitted_rows(rows);
}

}  // namespace

void print_prediction(const Prediction& prediction, std::int64_t top) {
  for (const auto& [name, tensor] : prediction.outputs) {
    print_line(text(name, ": ", tensor.dtype(), " ", tensor.shape()));
    const auto classes = std::ranges::find(prediction.classes, name, &Classes::output);
    classes != prediction.classes.end() ? print_classes(*classes, top) : print_values(tensor);
  }
}

}  // namespace netlift::cli
