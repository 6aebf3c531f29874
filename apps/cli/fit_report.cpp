#include "cli/fit_report.h"

#include <fmt/format.h>

#include "base/text/suggestion.h"
#include "cli/terminal.h"
#include "tensor/extents.h"

namespace netlift::cli {
namespace {

std::string quality_text(const Metrics& metrics) {
  if (metrics.accuracy) return fmt::format("{:.2f}%", 100 * *metrics.accuracy);
  return metrics.rms_error ? fmt::format("{:.4g}", *metrics.rms_error) : "";
}

std::string quality_name(const Metrics& metrics) {
  return metrics.rms_error ? "RMS error" : "accuracy";
}

Json metrics_json(const std::optional<Metrics>& metrics) {
  if (!metrics) return {};
  return Json::object({{"loss", metrics->loss},
                       {"accuracy", metrics->accuracy},
                       {"rms_error", metrics->rms_error}});
}

void print_epochs(const std::vector<Epoch>& epochs) {
  constexpr std::int64_t max_lines = 10;
  const std::string quality = quality_name(epochs[0].training);
  const bool validates = epochs[0].validation.has_value();
  TextTable table{{"epoch", TextTable::right},
                  {"loss", TextTable::right},
                  {quality, TextTable::right},
                  {validates ? "held-out loss" : "", TextTable::right},
                  {validates ? "held-out " + quality : "", TextTable::right}};
  const std::int64_t count = std::ssize(epochs);
  for (std::int64_t number = 1; number <= count; ++number) {
    if (number != 1 && number != count && number % ceil_div(count, max_lines) != 0) continue;
    const auto& [training, validation] = epochs[number - 1];
    table.add({text(number), fmt::format("{:.4g}", training.loss), quality_text(training),
               validation ? fmt::format("{:.4g}", validation->loss) : "",
               validation ? quality_text(*validation) : ""});
  }
  table.print();
}

}  // namespace

void FitReport::print() const {
  print_epochs(history.epochs);
  print_line();
  const std::int64_t held_out = std::ssize(history.held_out);
  print_line(text("Learnt from ", with_commas(dataset.size() - held_out), " examples and held out ",
                  with_commas(held_out), "."));
  const std::vector<std::string>& labels = dataset.targets.labels;
  if (!labels.empty()) print_line(text(labels.size(), " classes: ", quoted_list(labels), "."));
  print_line(text("Wrote ", file, ": ", with_commas(parameters), " parameters, ",
                  with_commas(bytes), " bytes."));
}

void FitReport::print_json() const {
  const auto epoch_json = [](const Epoch& epoch) {
    return Json::object({{"training", metrics_json(epoch.training)},
                         {"validation", metrics_json(epoch.validation)}});
  };
  print_report(Json::object({{"file", file},
                             {"examples", dataset.size()},
                             {"held_out", history.held_out},
                             {"labels", dataset.targets.labels},
                             {"columns", dataset.columns.names},
                             {"parameters", parameters},
                             {"epochs", Json::list(history.epochs, epoch_json)}}));
}

std::string progress_text(const FitProgress& progress) {
  const Metrics& metrics = progress.so_far.training;
  const std::string quality = quality_text(metrics);
  return fmt::format("epoch {}, loss {:.3g}{}", progress.epoch, metrics.loss,
                     quality.empty() ? "" : text(", ", quality_name(metrics), " ", quality));
}

}  // namespace netlift::cli
