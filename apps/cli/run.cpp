#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <sstream>
#include <utility>

#include "base/fail.h"
#include "cli/arguments.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "io/save.h"
#include "netlift/predict.h"
#include "pipeline/predict/options.h"
#include "pipeline/predict/picture_writer.h"
#include "pipeline/predict/runner.h"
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

// Shows each output on the terminal: as its `top` best classes, or else as its first values.
void print_prediction(const Prediction& prediction, std::int64_t top) {
  for (const auto& [name, tensor] : prediction.outputs) {
    print_line(text(name, ": ", tensor.dtype(), " ", tensor.shape()));
    const auto classes = std::ranges::find(prediction.classes, name, &Classes::output);
    classes != prediction.classes.end() ? print_classes(*classes, top) : print_values(tensor);
  }
}

using pipeline::Runner;

constexpr int default_top = 5;

// With these flags, results are printed even if they are also written to a file.
bool asks_for_printing(const Request& request) {
  return request.json || request.predict.top || pipeline::gives_labels(request.predict);
}

void check_run_flags(const Request& request, const std::string& target) {
  const bool writes_pictures = pipeline::PictureWriter::writes_to(target);
  require(writes_pictures || !request.predict.range,
          "--range applies to pictures as the output; give -o FILE.png or -o FOLDER/");
  require(!writes_pictures || !asks_for_printing(request),
          "--json, --labels and --top cannot go with pictures as the output");
}

void print_each_picture(Runner& runner, int top) {
  runner.for_each_batch([&](const Prediction& prediction) {
    print_line(prediction.ids.rows[0][0]);
    print_prediction(prediction, top);
  });
}

void print_csv(Runner& runner) {
  std::ostringstream lines;
  runner.write_csv(lines, [&] {
    print_data(lines.view());
    lines.str("");
  });
}

}  // namespace

void run(const Request& request, const std::string& target) {
  check_run_flags(request, target);
  LoadedRequest loaded = load_request_to_stream(request);
  const pipeline::Labeler labeler(loaded.model, request.predict);
  Session session(loaded.model, request.session);
  if (request.seed) session.reseed(*request.seed);
  const bool has_batches = loaded.inputs.batches != nullptr;
  const bool has_pictures = loaded.inputs.has_pictures;
  const int top = request.predict.top.value_or(default_top);
  PredictOptions options = request.predict;
  Runner runner(session, labeler, std::move(loaded.inputs), options);

  // JSON is a single value, so it cannot be printed batch by batch.
  const bool streams = has_batches && !request.json;
  if (streams && target.empty())
    return has_pictures ? print_each_picture(runner, top) : print_csv(runner);

  std::optional<Progress> progress;
  if (has_batches) options.on_progress = std::ref(progress.emplace("Running"));
  // A streamed CSV file has the labels in it, so they need not be printed too.
  const bool only_saves = !target.empty() && (!asks_for_printing(request) ||
                                              (streams && io::extension_of(target) == ".csv"));
  if (only_saves) {
    runner.save(target, paths_read_by(request));
    progress.reset();
  } else {
    if (!target.empty()) {
      require_not_read(target, request);
      io::check_can_save(target, loaded.model.outputs().size());
    }
    const Prediction all =
        runner.gather(request.json ? Runner::Ids::keep_for_json : Runner::Ids::drop);
    progress.reset();
    if (!target.empty()) runner.save(all, target);
    request.json ? print_report(Json::verbatim(all.json(top))) : print_prediction(all, top);
  }
  if (!target.empty()) print_note(text("Wrote ", target));
}

}  // namespace netlift::cli
