#include "tools/latency/measure.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "backends/cpu/backend.h"
#include "runtime/engine.h"
#include "tensor/random.h"
#include "tools/latency/stand_in_weights.h"

namespace netlift::latency {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t fewest_rounds = 2;
// Runs that are quicker than this are timed several at once, so that the clock costs little.
constexpr double shortest_round_milliseconds = 0.2;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// The time that reading the clock takes.
double clock_milliseconds() {
  std::vector<double> times(101);
  for (double& time : times) time = milliseconds_since(Clock::now());
  return quantile(times, 0.5);
}

// Adds one time to each step's list. An opaque step gets the total of all the steps that ran in
// its part of the graph.
void add_step_times(const runtime::Profile& profile, std::span<const PlannedStep> planned,
                    std::vector<std::vector<double>>& times) {
  auto ran = profile.begin();
  for (std::size_t step = 0; step < planned.size(); ++step) {
    double& time = times[step].emplace_back();
    while (ran != profile.end() && ran->part == planned[step].part) {
      time += (ran++)->milliseconds;
      if (!planned[step].key.is_opaque()) break;
    }
  }
}

}  // namespace

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto rank =
      static_cast<std::int64_t>(std::ceil(share * static_cast<double>(values.size())));
  const auto place = values.begin() + std::max<std::int64_t>(rank - 1, 0);
  std::ranges::nth_element(values, place);
  return *place;
}

std::vector<Tensor> sample_inputs(const Graph& graph) {
  std::vector<Tensor> inputs;
  for (const auto& [name, value] : graph.inputs()) {
    const DType dtype = graph.dtype(value);
    inputs.push_back(
        random_tensor(dtype, graph.shape(value).sizes(), 0, 0, is_float(dtype) ? 1 : 64));
  }
  return inputs;
}

Timing measure(const Graph& simplified, std::span<const Tensor> inputs, int threads,
               Precision precision, double seconds, std::span<const PlannedStep> planned) {
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs) shapes.emplace_back(input.shape());
  const auto program = program_at(with_stand_in_weights(simplified), shapes, precision);
  runtime::Engine engine(program, std::make_unique<cpu::Backend>(*program, threads));
  const auto time_runs = [&](int count) {
    const Clock::time_point start = Clock::now();
    for (int run = 0; run < count; ++run) engine.run(inputs);
    return milliseconds_since(start) / count;
  };
  time_runs(1);
  const int together = 1 + static_cast<int>(shortest_round_milliseconds / (time_runs(1) + 1e-4));

  std::vector<double> runs;
  std::vector<std::vector<double>> steps(planned.size());
  const Clock::time_point start = Clock::now();
  while (runs.size() < fewest_rounds || milliseconds_since(start) < 1000 * seconds) {
    runs.push_back(time_runs(together));
    if (!planned.empty()) add_step_times(engine.profile(inputs), planned, steps);
  }

  Timing timing{quantile(runs, 0.5)};
  const double clock = clock_milliseconds();
  for (const std::vector<double>& times : steps) {
    timing.shares.push_back(std::max(quantile(times, 0.5) - clock, clock / 4 + 1e-9));
  }
  const double total = std::accumulate(timing.shares.begin(), timing.shares.end(), 0.0);
  for (double& share : timing.shares) share /= total;
  return timing;
}

}  // namespace netlift::latency
