#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "cli/arguments.h"
#include "cli/job.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "data/labels.h"
#include "data/save.h"
#include "data/text_arrays.h"
#include "netlift/session.h"
#include "tensor/classes.h"
#include "tensor/elements.h"

namespace netlift::cli {
namespace {

constexpr int default_top = 5;
constexpr std::int64_t most_rows_shown = 10;
constexpr std::int64_t most_columns_shown = 10;

// One output, and how it is to be shown.
struct Shown {
  const NamedTensor& output;
  Tensor scores;  // No tensor if it is shown as plain values.
  std::span<const std::string> labels;

  std::int64_t rows() const { return scores.size() / class_count(scores); }
};

Shown shown_of(const NamedTensor& output, std::span<const std::string> labels, bool wants_top,
               bool has_pictures) {
  const Tensor& tensor = output.tensor;
  const std::int64_t classes = class_count(tensor);
  if (classes > 0 && classes == std::ssize(labels)) return {output, tensor, labels};
  if (const Tensor both = labels.size() == 2 ? as_two_classes(tensor) : Tensor()) {
    return {output, both, labels};
  }
  if (classes < 2) return {output};
  const bool has_one_row_each = tensor.size() == tensor.shape()[0] * classes;
  // A few numbers from a picture may be a box or an angle; more than fit a line are logits.
  const bool classifies =
      are_probabilities(tensor) || (has_pictures && classes > most_columns_shown);
  return {output, wants_top || (has_one_row_each && classifies) ? tensor : Tensor()};
}

void require_labels_used(const std::vector<Shown>& shown, const std::string& file,
                         std::size_t label_count) {
  std::string counts;
  for (const Shown& one : shown) {
    if (!one.labels.empty()) return;
    const Tensor& tensor = one.output.tensor;
    counts += text(counts.empty() ? "" : " and ", "output \"", one.output.name, "\" ",
                   class_count(tensor) > 0 ? text("has ", class_count(tensor), " classes")
                                           : text("holds no scores (", tensor.dtype(), ")"));
  }
  fail(file, ": the file has ", label_count, " labels but ", counts);
}

void print_rest(std::int64_t rows) {
  if (rows <= most_rows_shown) return;
  print_line(text("  ... and ", with_commas(rows - most_rows_shown), " more rows; -o writes all"));
}

void print_classes(const Shown& shown, int top) {
  const bool is_share = are_probabilities(shown.scores);
  const std::int64_t rows = shown.rows();
  Table table{{}, {"", Table::right}, {}, {}};
  for (std::int64_t row = 0; row < std::min(rows, most_rows_shown); ++row) {
    std::string heading = rows > 1 ? text("row ", row) : "";
    for (const auto [index, score] : best_classes(shown.scores, row, top)) {
      table.add({std::exchange(heading, ""),
                 is_share ? fmt::format("{:.2f}%", 100 * score) : fmt::format("{:.6g}", score),
                 shown.labels.empty() ? "" : shown.labels[index],
                 shown.labels.empty() ? text("class ", index) : text("(class ", index, ")")});
    }
  }
  table.print("  ");
  print_rest(rows);
}

void print_values(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  const std::int64_t columns = tensor.rank() == 0 ? 1 : tensor.shape().back();
  const std::int64_t rows = tensor.size() / columns;
  const Reader<double> values(tensor);
  for (std::int64_t row = 0; row < std::min(rows, most_rows_shown); ++row) {
    std::string line;
    for (std::int64_t column = 0; column < std::min(columns, most_columns_shown); ++column) {
      const std::int64_t index = row * columns + column;
      line += is_float(tensor.dtype()) ? fmt::format(" {:>11.6g}", values[index])
                                       : fmt::format(" {:>6}", data::element_text(tensor, index));
    }
    if (columns > most_columns_shown) line += text("  ... ", columns - most_columns_shown, " more");
    print_line(line);
  }
  print_rest(rows);
}

void print_output(const Shown& shown, int top) {
  const auto& [name, tensor] = shown.output;
  print_line(text(name, ": ", tensor.dtype(), " ", tensor.shape()));
  if (shown.scores) {
    print_classes(shown, top);
  } else {
    print_values(tensor);
  }
}

Json classes_json(const Shown& shown, int top) {
  std::vector<Json> rows(shown.rows());
  for (std::int64_t row = 0; row < shown.rows(); ++row) {
    rows[row] = Json::list(best_classes(shown.scores, row, top), [&](const Ranked& one) {
      return Json::object({{"index", one.index},
                           {"label", shown.labels.empty() ? Json() : shown.labels[one.index]},
                           {"score", one.score}});
    });
  }
  return rows;
}

void print_json(const Results& results, const std::vector<Shown>& shown, int top) {
  std::ostringstream values;
  data::write_json(values, results);
  Json::Members classes;
  for (const Shown& one : shown) {
    if (one.scores) classes.emplace_back(one.output.name, classes_json(one, top));
  }
  std::string outputs = std::move(values).str();
  std::erase(outputs, '\n');
  Json::object({{"outputs", Json::verbatim(outputs)}, {"top", Json::object(classes)}}).print();
}

}  // namespace

Status run(const Request& request, const RunOptions& options) {
  const Job job = prepare(request);
  if (!options.save.empty()) {
    require_not_read(options.save, request, options.labels);
    data::check_can_save(options.save, job.model.outputs().size());
  }
  std::vector<std::string> labels;
  if (!options.labels.empty()) labels = data::load_labels(options.labels);

  const Results results = Session(job.model, request.session).run(job.inputs);

  std::vector<Shown> shown;
  for (const NamedTensor& output : results) {
    shown.push_back(shown_of(output, labels, options.top.has_value(), job.has_pictures));
  }
  if (!labels.empty()) require_labels_used(shown, options.labels, labels.size());
  if (!options.save.empty()) {
    data::save(options.save, results);
    print_note(text("Wrote ", options.save));
  }
  const int top = options.top.value_or(default_top);
  if (request.json) {
    print_json(results, shown, top);
  } else if (options.save.empty() || options.top || !labels.empty()) {
    for (const Shown& one : shown) print_output(one, top);
  }
  return Status::done;
}

}  // namespace netlift::cli
