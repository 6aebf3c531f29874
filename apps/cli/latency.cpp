#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error_context.h"
#include "base/files/folder_lock.h"
#include "base/files/whole_file.h"
#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "io/save.h"

namespace netlift::cli {
namespace {

using TimeSource = KernelLatency::Source;

LatencyStyle style_of(const LatencyRequest& options) {
  require(options.spelling.empty() || options.style == "paddleslim",
          "--spelling needs --style paddleslim");
  if (options.style != "paddleslim") return LatencyStyle::netlift;
  return options.spelling == "light-nas" ? LatencyStyle::light_nas : LatencyStyle::paddleslim;
}

std::string source_text(TimeSource source) {
  return source == TimeSource::measured    ? "measured"
         : source == TimeSource::estimated ? "estimated"
                                           : "unknown";
}

struct ModelLatency {
  std::string path;
  Latency latency;

  std::int64_t count(TimeSource source) const {
    return std::ranges::count(latency.kernels, source, &KernelLatency::source);
  }
  bool is_lower_bound() const { return std::isinf(latency.high); }
};

Json json_of(const ModelLatency& prediction) {
  const auto kernel_json = [](const KernelLatency& kernel) {
    return Json::object({{"layer", kernel.layer},
                         {"key", kernel.key},
                         {"source", source_text(kernel.source)},
                         {"ms", kernel.milliseconds}});
  };
  const Latency& latency = prediction.latency;
  return Json::object({{"model", prediction.path},
                       {"predicted_ms", latency.milliseconds},
                       {"low_ms", latency.low},
                       {"high_ms", latency.high},
                       {"unknown_kernels", prediction.count(TimeSource::unknown)},
                       {"ops_without_key", latency.ops_without_key},
                       {"kernels", Json::list(latency.kernels, kernel_json)},
                       {"notes", latency.notes}});
}

std::string range_text(const Latency& latency) {
  if (std::isinf(latency.high)) return "at least " + latency_text(latency.low);
  return text(latency_text(latency.low), " to ", latency_text(latency.high));
}

void print_kernels(const ModelLatency& prediction, const LatencyTable& source) {
  TextTable kernels{{"Layer"}, {"ms", TextTable::right}, {"Source"}, {"Key"}};
  for (const KernelLatency& kernel : prediction.latency.kernels) {
    kernels.add({kernel.layer, kernel.milliseconds ? latency_text(*kernel.milliseconds) : "?",
                 source_text(kernel.source), kernel.key});
  }
  kernels.print();
  print_line();
  TextTable totals{{}, {}};
  totals.add({"Table", source.description()});
  totals.add({"Predicted", text(latency_text(prediction.latency.milliseconds), " ms (",
                                range_text(prediction.latency), ")")});
  totals.print();
}

void print_ranking(const std::vector<ModelLatency>& predictions) {
  TextTable table{{"Model"},
                  {"ms", TextTable::right},
                  {"Range"},
                  {"Measured", TextTable::right},
                  {"Estimated", TextTable::right},
                  {"Unknown", TextTable::right},
                  {"No key", TextTable::right}};
  for (const ModelLatency& each : predictions) {
    table.add({each.path, latency_text(each.latency.milliseconds), range_text(each.latency),
               text(each.count(TimeSource::measured)), text(each.count(TimeSource::estimated)),
               text(each.count(TimeSource::unknown)), text(each.latency.ops_without_key)});
  }
  table.print();
}

void print_ranking_as_csv(const std::vector<ModelLatency>& predictions) {
  print_line("model,predicted_ms,low_ms,high_ms,measured,estimated,unknown,without_key");
  for (const ModelLatency& each : predictions) {
    const Latency& latency = each.latency;
    print_line(text(io::csv_cell(each.path), ",", latency_text(latency.milliseconds), ",",
                    latency_text(latency.low), ",",
                    std::isinf(latency.high) ? "" : latency_text(latency.high), ",",
                    each.count(TimeSource::measured), ",", each.count(TimeSource::estimated), ",",
                    each.count(TimeSource::unknown), ",", latency.ops_without_key));
  }
}

void keep_within_budget(std::vector<ModelLatency>& predictions, double budget) {
  const std::size_t all = predictions.size();
  std::erase_if(predictions, [&](const ModelLatency& each) {
    return each.latency.milliseconds > budget || each.is_lower_bound();
  });
  print_note(text(predictions.size(), " of ", all, " models are predicted to take at most ", budget,
                  " ms"));
}

void require_same_settings(const LatencyTable& table, const CalibrationOptions& wanted,
                           const Request& request, const LatencyRequest& options) {
  const bool is_own = table.style() == LatencyStyle::netlift;
  require(
      (options.style.empty() || is_own == (wanted.style == LatencyStyle::netlift)) &&
          (options.spelling.empty() || table.style() == wanted.style) &&
          (options.threads.value_or(0) == 0 || options.threads == table.threads()) &&
          (request.load.precision == Precision::as_saved || wanted.precision == table.precision()),
      options.table, " is for ", table.description(), "; name another file for other settings");
}

}  // namespace

void latency_keys(const Request& request, const LatencyRequest& options) {
  const Model model = load_model(options.models.at(0), request);
  std::vector<std::string> keys;
  std::vector<std::string> without_key;
  for (const KernelLatency& kernel :
       latency_keys(model, style_of(options), options.threads.value_or(0))) {
    kernel.key.empty() ? without_key.push_back(kernel.layer) : keys.push_back(kernel.key);
  }
  if (request.json)
    return print_report(Json::object({{"keys", keys}, {"without_key", without_key}}));
  for (const std::string& key : keys) print_line(key);
  for (const std::string& name : without_key) {
    const auto layer = std::ranges::find(model.layers(), name, &Layer::name);
    print_note(text("no key for \"", name, "\"",
                    layer == model.layers().end() ? "" : " (" + layer->type + ")"));
  }
}

void latency_calibrate(const Request& request, const LatencyRequest& options) {
  std::vector<Model> models;
  models.reserve(options.models.size());
  for (const std::string& path : options.models) models.push_back(load_model(path, request));
  CalibrationOptions wanted{style_of(options), options.threads.value_or(0), request.load.precision};
  wanted.seconds = options.seconds.value_or(wanted.seconds);
  require(wanted.style == LatencyStyle::netlift || !models.empty(),
          "PaddleSlim's table holds only the keys of the models that are named");

  namespace fs = std::filesystem;
  with_context(options.table, [&] { files::require_replaceable(options.table); });
  // Two calibrations at once would overwrite each other's entries, and disturb each other's timing.
  const files::FolderLock turn(fs::weakly_canonical(fs::absolute(options.table)).parent_path(), [] {
    print_note("waiting for another calibration in that folder to finish");
  });

  // Loading fails on a file that is not a table, which keeps such a file from being overwritten.
  std::optional<LatencyTable> table;
  if (fs::exists(options.table)) table = LatencyTable::load(options.table);
  if (table && !models.empty()) {
    require_same_settings(*table, wanted, request, options);
    if (table->style() == LatencyStyle::light_nas) {
      print_note(options.table + ": warning: it names no machine, and gains times from this one");
    }
  } else {
    require(!table || table->style() == LatencyStyle::netlift, options.table,
            " is PaddleSlim's table; name another file");
    if (table && table->is_from_another_machine()) {
      fail(options.table, " is for ", table->description(), "; name another file for this machine");
    }
    Progress progress("Measuring this machine");
    wanted.progress = std::ref(progress);
    table = LatencyTable::calibrate(wanted);
    if (table->size() > 0) table->save(options.table);
  }
  const std::size_t known = table->size();
  if (!models.empty()) {
    Progress progress("Measuring the models");
    table = table->with_kernels_of(models, std::ref(progress));
    table->save(options.table);
  }

  const auto entries = static_cast<std::int64_t>(table->size());
  const auto added = static_cast<std::int64_t>(table->size() - known);
  if (request.json) {
    print_report(Json::object({{"table", options.table},
                               {"description", table->description()},
                               {"entries", entries},
                               {"from_models", added}}));
  } else {
    print_line(
        text(options.table, ": ", with_commas(entries), " entries for ", table->description(),
             models.empty() ? "" : text("; ", with_commas(added), " were added from the models")));
  }
}

Status latency_predict(const Request& request, const LatencyRequest& options) {
  const LatencyTable table = LatencyTable::load(options.table);
  std::vector<ModelLatency> predictions;
  std::set<std::string> shown;
  Status status = Status::done;
  for (const std::string& path : options.models) {
    try {
      predictions.push_back({path, table.predict(load_model(path, request))});
    } catch (const Error& error) {
      // One bad candidate among thousands should not cost the ranking.
      if (options.models.size() == 1) throw;
      print_refusal(error.what());
      status = Status::refused;
      continue;
    }
    for (const std::string& note : predictions.back().latency.notes) {
      if (shown.insert(note).second) print_note(text(path, ": warning: ", note));
    }
  }
  std::ranges::stable_sort(predictions, {}, [](const ModelLatency& each) {
    return std::pair(each.is_lower_bound(), each.latency.milliseconds);
  });
  if (options.budget) keep_within_budget(predictions, *options.budget);

  const bool is_single = options.models.size() == 1 && !options.budget;
  if (request.json) {
    print_report(is_single ? json_of(predictions[0])
                           : Json::object({{"models", Json::list(predictions, json_of)}}));
  } else if (options.csv) {
    print_ranking_as_csv(predictions);
  } else if (is_single) {
    print_kernels(predictions[0], table);
  } else {
    print_ranking(predictions);
  }
  return status;
}

}  // namespace netlift::cli
