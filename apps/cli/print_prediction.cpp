#include "cli/presenter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "cli/remembered.h"
#include "cli/terminal.h"
#include "io/json/writer.h"
#include "io/labels.h"
#include "tensor/class_scores.h"
#include "tensor/element_text.h"
#include "tensor/elements.h"

namespace netlift::cli {
namespace {

constexpr int default_top = 5;
constexpr std::int64_t most_rows_shown = 10;
constexpr std::int64_t most_columns_shown = 10;

std::int64_t score_rows(const Shown& shown) {
  return shown.scores.size() / class_count(shown.scores);
}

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
  fail(file, ": the file has ", counted(label_count, "label"), " but ", counts);
}

void print_rest(std::int64_t rows) {
  if (rows <= most_rows_shown) return;
  print_line(text("  ... and ", with_commas(rows - most_rows_shown), " more rows; -o writes all"));
}

void print_classes(const Shown& shown, int top) {
  const bool is_share = are_probabilities(shown.scores);
  const std::int64_t rows = score_rows(shown);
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
  const ElementReader<double> values(tensor);
  for (std::int64_t row = 0; row < std::min(rows, most_rows_shown); ++row) {
    std::string line;
    for (std::int64_t column = 0; column < std::min(columns, most_columns_shown); ++column) {
      const std::int64_t index = row * columns + column;
      line += is_float(tensor.dtype()) ? fmt::format(" {:>11.6g}", values[index])
                                       : fmt::format(" {:>6}", element_text(tensor, index));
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
  std::vector<Json> rows(score_rows(shown));
  for (std::int64_t row = 0; row < score_rows(shown); ++row) {
    rows[row] = Json::list(best_classes(shown.scores, row, top), [&](const ScoredClass& one) {
      return Json::object({{"index", one.index},
                           {"label", shown.labels.empty() ? Json() : shown.labels[one.index]},
                           {"score", one.score}});
    });
  }
  return rows;
}

std::string likely_labels(const Shown& shown, std::int64_t row) {
  std::string list;
  for (const auto [index, score] : best_classes(shown.scores, row, class_count(shown.scores))) {
    if (score > 0.5) list += text(list.empty() ? "" : "|", shown.labels[index]);
  }
  return list;
}

Json ids_json(const io::TextColumns& ids) {
  Json::Members columns;
  for (std::size_t column = 0; column < ids.names.size(); ++column) {
    columns.emplace_back(ids.names[column],
                         Json::list(ids.rows, [&](const auto& row) { return row[column]; }));
  }
  return Json::object(columns);
}

}  // namespace

Presenter::Presenter(const Job& job, const RunOptions& options)
    : options_(options),
      has_pictures_(job.has_pictures),
      is_multi_label_(is_multi_label(job.model) && job.options.outputs.empty()) {
  if (!options.labels.empty()) {
    labels_ = io::load_labels(options.labels, options.labels_encoding);
  } else if (job.options.outputs.empty()) {
    // An inner tensor may be as wide as the classes by chance.
    labels_ = remembered_labels(job.model);
  }
}

std::vector<Shown> Presenter::shown(Arrays outputs) const {
  std::vector<Shown> all;
  for (const NamedTensor& output : outputs) {
    all.push_back(shown_of(output, labels_, options_.top.has_value(), has_pictures_));
  }
  if (!options_.labels.empty()) require_labels_used(all, options_.labels, labels_.size());
  return all;
}

void Presenter::print(const std::vector<Shown>& shown) const {
  for (const Shown& one : shown) print_output(one, options_.top.value_or(default_top));
}

void Presenter::print_json(Arrays outputs, const io::TextColumns& ids) const {
  Json::Members classes;
  for (const Shown& one : shown(outputs)) {
    if (!one.scores) continue;
    classes.emplace_back(one.output.name, classes_json(one, options_.top.value_or(default_top)));
  }
  Json::Members members{{"outputs", Json::tensors(outputs)}, {"top", Json::object(classes)}};
  if (!ids.names.empty()) members.emplace_back("ids", ids_json(ids));
  print_report(Json::object(members));
}

io::CsvOptions Presenter::csv_options() const {
  // No column of the best class tells which score is whose.
  return {options_.has_exact_text, is_multi_label_ ? labels_ : std::vector<std::string>()};
}

void Presenter::add_labels(Arrays outputs, io::TextColumns& texts) const {
  for (const Shown& one : shown(outputs)) {
    const bool is_asked = !one.labels.empty() || (one.scores && options_.top);
    if (!is_asked || score_rows(one) != std::ssize(texts.rows)) continue;
    const auto count = std::min<std::int64_t>(options_.top.value_or(1), class_count(one.scores));
    // The true class is often carried through under this name.
    const bool is_plain = outputs.size() == 1 && std::ranges::count(texts.names, "label") == 0;
    const std::string name = is_plain ? "label" : one.output.name + "_label";
    for (int rank = 1; rank <= count; ++rank) {
      texts.names.push_back(rank == 1 ? name : text(name, "_", rank));
    }
    for (std::size_t row = 0; row < texts.rows.size(); ++row) {
      if (is_multi_label_ && !options_.top) {
        texts.rows[row].push_back(likely_labels(one, row));
        continue;
      }
      for (const auto [index, score] : best_classes(one.scores, row, count)) {
        texts.rows[row].push_back(one.labels.empty() ? text(index) : one.labels[index]);
      }
    }
  }
}

}  // namespace netlift::cli
