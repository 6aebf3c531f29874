#include "tools/latency/calibrate.h"

#include <algorithm>
#include <chrono>
#include <fstream>

#include "backends/cpu/kernels/thread_pool.h"
#include "compose/wire.h"
#include "tools/latency/networks.h"
#include "tools/latency/words.h"

namespace netlift::latency {
namespace {

// More networks would make a larger table and no better fit.
constexpr std::uint32_t most_networks = 120;
constexpr double seconds_for_a_model = 1;

struct Measured {
  std::vector<PlannedStep> steps;
  // One for each time that the network was measured.
  std::vector<Timing> timings;

  // The quickest timing is the best estimate, because other load on the machine only adds time.
  const Timing& quickest() const {
    return *std::ranges::min_element(timings, {}, &Timing::milliseconds);
  }
  double milliseconds() const { return quickest().milliseconds; }
};

std::vector<PlannedStep> steps_for(const Table& table, const Graph& graph,
                                   std::span<const Tensor> inputs) {
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs) shapes.emplace_back(input.shape());
  return plan_steps(graph, shapes, table.target, table.precision);
}

void measure_graph(const Table& table, const Graph& graph, double seconds, Measured& measured) {
  const std::vector<Tensor> inputs = sample_inputs(graph);
  measured.steps = steps_for(table, graph, inputs);
  measured.timings.push_back(
      measure(graph, inputs, table.target.threads, table.precision, seconds, measured.steps));
}

// The time of a run that has no steps. The graph is one reshape, for which nothing runs.
double time_empty_call(const Table& table) {
  Graph graph;
  graph.add_output("y",
                   reshape({graph, graph.add_input("x", DType::float32, {1})}, {1, 1}).value());
  Measured measured;
  measure_graph(table, graph, 0.02, measured);
  return measured.milliseconds();
}

// Shares the network's time among its steps, and adds those that the table lacks.
void add_entries(Table& table, const Measured& measured) {
  std::map<std::string, std::vector<double>> times;
  const Timing& timing = measured.quickest();
  const double in_steps =
      std::max(timing.milliseconds - table.call_milliseconds, timing.milliseconds / 2);
  for (std::size_t step = 0; step < measured.steps.size(); ++step) {
    times[to_string(measured.steps[step].key)].push_back(in_steps * timing.shares.at(step));
  }
  for (const auto& [key, each] : times) table.entries.emplace(key, quantile(each, 0.5));
}

// Sets the table's `noise` and `spread`.
void estimate_errors(Table& table, const std::vector<Measured>& networks) {
  std::vector<double> gaps;
  std::vector<double> errors;
  for (const Measured& network : networks) {
    const double measured = network.milliseconds();
    std::vector<double> times;
    for (const Timing& timing : network.timings) times.push_back(timing.milliseconds);
    std::ranges::sort(times);
    if (times.size() > 1) gaps.push_back(times[1] / measured - 1);
    double estimate = table.call_milliseconds;
    for (const PlannedStep& step : network.steps) {
      estimate += time_for(work_of(step.key, table.target), table.costs).value_or(0);
    }
    errors.push_back(std::max(estimate / measured, measured / estimate) - 1);
  }
  table.noise = quantile(gaps, 0.9);
  table.spread = std::max(quantile(errors, 0.9), table.noise);
}

}  // namespace

// Every network is measured once before any is again, so that a busy spell spoils only one of its
// timings.
Table calibrate(int threads, Precision precision, double seconds,
                const std::function<void(double)>& progress) {
  constexpr int passes = 5;
  const auto start = std::chrono::steady_clock::now();
  const auto share_done = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           seconds;
  };
  Table table{.cpu = cpu_name(),
              .target = kernels::host_target(kernels::ThreadPool(threads).threads()),
              .precision = precision};
  table.call_milliseconds = time_empty_call(table);

  std::vector<Measured> networks;
  const auto measure_network = [&](std::uint32_t number) {
    measure_graph(table, calibration_network(number), 0.6 * seconds / (passes * most_networks),
                  networks[number]);
    if (progress) progress(std::min(share_done(), 1.0));
  };
  while (networks.size() < covering_networks ||
         (networks.size() < most_networks && share_done() < 1.0 / passes)) {
    networks.emplace_back();
    measure_network(networks.size() - 1);
  }
  for (std::size_t turn = 0; turn < (passes - 1) * networks.size() && share_done() < 1; ++turn) {
    measure_network(turn % networks.size());
  }
  for (const Measured& network : networks) add_entries(table, network);
  table.fit();
  estimate_errors(table, networks);
  return table;
}

void add_steps(Table& table, const Graph& simplified, std::span<const Tensor> inputs) {
  Measured measured{steps_for(table, simplified, inputs)};
  const auto is_known = [&](const PlannedStep& step) {
    return table.entries.contains(to_string(step.key));
  };
  if (std::ranges::all_of(measured.steps, is_known)) return;
  measured.timings.push_back(measure(simplified, inputs, table.target.threads, table.precision,
                                     seconds_for_a_model, measured.steps));
  add_entries(table, measured);
}

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string_view> sides = split(line, ":");
    if (sides.size() == 2 && sides[0] == "model name") return std::string(sides[1]);
  }
  return "unknown";
}

}  // namespace netlift::latency
