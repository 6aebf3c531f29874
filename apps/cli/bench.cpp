#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "model/profile.h"
#include "netlift/session.h"

namespace netlift::cli {
namespace {

constexpr double default_milliseconds = 1000;
constexpr std::int64_t min_default_runs = 5;
constexpr std::int64_t max_default_runs = 100'000;
constexpr std::size_t max_profiled_runs = 21;

struct Timing {
  double load_ms = 0;
  double first_run_ms = 0;
  std::vector<double> runs_ms;  // Sorted.
  std::vector<LayerTime> layers;
  int threads = 0;
  bool has_random_weights = false;
};

// Uses the nearest rank rather than interpolating, so the result is a time that was measured.
double percentile(const std::vector<double>& sorted, std::size_t percent) {
  return sorted[(sorted.size() * percent + 99) / 100 - 1];
}

double time_run(Session& session, const LoadedRequest& loaded) {
  const Stopwatch watch;
  session.run(loaded.inputs.tensors);
  return watch.milliseconds();
}

std::vector<double> time_runs(Session& session, const LoadedRequest& loaded,
                              std::optional<int> count) {
  std::vector<double> times;
  const Stopwatch watch;
  const auto wants_more = [&](std::int64_t done) {
    if (count) return done < *count;
    return done < min_default_runs ||
           (done < max_default_runs && watch.milliseconds() < default_milliseconds);
  };
  while (wants_more(std::ssize(times))) times.push_back(time_run(session, loaded));
  std::ranges::sort(times);
  return times;
}

// Checks that --batch took effect. Some inputs have no batch axis, so one with this size is enough.
void require_batch_of(int batch, const LoadedRequest& loaded) {
  std::string shapes;
  for (const auto& [name, tensor] : loaded.inputs.tensors) {
    const TensorInfo* input = pipeline::find_tensor(loaded.model, name);
    const bool gains_batch =
        input != nullptr && input->shape && std::ssize(*input->shape) > tensor.rank();
    if ((gains_batch || tensor.rank() == 0 ? 1 : tensor.shape()[0]) == batch) return;
    shapes += text(shapes.empty() ? "" : " and ", "\"", name, "\" is ", tensor.shape());
  }
  fail(loaded.model.name(), ": --batch ", batch,
       " needs a free batch, but the model, --shape or --input has fixed it: ", shapes);
}

void print_json(const Timing& timing, const LoadedRequest& loaded, bool has_layers) {
  const auto input_json = [](const NamedTensor& input) {
    return Json::object({{"name", input.name}, {"shape", input.tensor.shape()}});
  };
  const auto layer_json = [](const LayerTime& layer) {
    return Json::object({{"name", layer.name},
                         {"type", layer.type},
                         {"kernels", layer.kernels},
                         {"median_ms", layer.milliseconds}});
  };
  Json::Members members{{"load_ms", timing.load_ms},
                        {"first_run_ms", timing.first_run_ms},
                        {"median_ms", percentile(timing.runs_ms, 50)},
                        {"p99_ms", percentile(timing.runs_ms, 99)},
                        {"min_ms", timing.runs_ms.front()},
                        {"runs", std::ssize(timing.runs_ms)},
                        {"threads", timing.threads},
                        {"random_weights", timing.has_random_weights},
                        {"inputs", Json::list(loaded.inputs.tensors, input_json)}};
  if (has_layers) members.emplace_back("layers", Json::list(timing.layers, layer_json));
  print_report(Json::object(members));
}

std::string time_text(double milliseconds) {
  return fmt::format("{:.{}f} ms", milliseconds, milliseconds < 1 ? 4 : 2);
}

void print_layers(const std::vector<LayerTime>& layers) {
  double total = 0;
  for (const LayerTime& layer : layers) total += layer.milliseconds;
  TextTable table{
      {"Layer"}, {"Type"}, {"Time", TextTable::right}, {"Share", TextTable::right}, {"Kernels"}};
  for (const LayerTime& layer : layers) {
    const std::string kernels = fmt::to_string(fmt::join(layer.kernels, "; "));
    table.add({layer.name.empty() ? "(no layer)" : layer.name, layer.type,
               fmt::format("{:.4f} ms", layer.milliseconds),
               fmt::format("{:.1f}%", total > 0 ? 100 * layer.milliseconds / total : 0), kernels});
  }
  table.print();
  print_line();
}

void print_timing(const Timing& timing, const LoadedRequest& loaded) {
  if (!timing.layers.empty()) print_layers(timing.layers);
  TextTable table{{}, {}};
  table.add(
      {"Model", loaded.model.name() + (timing.has_random_weights ? " (random weights)" : "")});
  for (const auto& [name, tensor] : loaded.inputs.tensors)
    table.add({"Input", text(name, " ", tensor.shape())});
  table.add({"Threads", text(timing.threads)});
  table.add({"Load", time_text(timing.load_ms)});
  table.add({"First run", time_text(timing.first_run_ms)});
  table.add({"Runs", with_commas(std::ssize(timing.runs_ms))});
  table.add({"Fastest", time_text(timing.runs_ms.front())});
  table.add({"Median", time_text(percentile(timing.runs_ms, 50))});
  table.add({"99th percentile", time_text(percentile(timing.runs_ms, 99))});
  table.print();
}

}  // namespace

void bench(const Request& request, const BenchOptions& options) {
  LoadedRequest loaded = load_request(request);
  Timing timing{.has_random_weights = !loaded.model.has_weights()};
  loaded.make_up_missing_weights(options.seed);
  const Stopwatch watch;
  Session session(loaded.model, request.session);
  timing.load_ms = loaded.load_milliseconds + watch.milliseconds();
  timing.threads = session.threads();

  loaded.inputs.tensors =
      with_random_inputs(loaded.model, loaded.inputs.tensors, options.seed, options.batch);
  if (options.batch) require_batch_of(*options.batch, loaded);
  timing.first_run_ms = time_run(session, loaded);
  time_runs(session, loaded, options.warmup);
  timing.runs_ms = time_runs(session, loaded, options.runs);
  if (options.layers) {
    timing.layers = median_profile(session, loaded.inputs.tensors,
                                   std::min(timing.runs_ms.size(), max_profiled_runs));
  }

  if (request.json) {
    print_json(timing, loaded, options.layers);
  } else {
    print_timing(timing, loaded);
  }
}

}  // namespace netlift::cli
