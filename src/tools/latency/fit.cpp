#include "tools/latency/fit.h"

#include <algorithm>
#include <cmath>

namespace netlift::latency {
namespace {

// Steps shorter than this get less weight in the fit. Their timings are noisier, and they matter
// less to a total.
constexpr double well_timed_milliseconds = 0.2;
// A sample that is off by more than this share counts for less in the next round.
constexpr double usual_error = 0.06;
constexpr int rounds = 4;
constexpr int sweeps = 1500;

// Tables from before a kernel existed have no cost for its kind of work. They estimate it as a
// multiple of a similar kind that every table has.
struct Substitute {
  std::string_view kind;
  std::string_view similar_kind;
  double factor;
};
constexpr Substitute substitutes[] = {
    {"padded rows", "joined pieces", 10},
    {"indexed rows", "joined pieces", 2},
    {"scanned elements", "scattered floats", 0.7},
    {"ranked elements", "scattered floats", 1},
    {"ranking comparisons", "scattered floats", 10},
    {"fourier terms", "scattered floats", 0.5},
    {"sin vectors", "log vectors", 1},
    {"cos vectors", "log vectors", 1},
    {"power vectors", "sqrt vectors", 1},
    {"compare vectors", "abs vectors", 1.5},
    {"select vectors", "abs vectors", 2},
    {"cast vectors", "abs vectors", 3},
    {"logic vectors", "abs vectors", 0.5},
    {"integer math vectors", "abs vectors", 2},
    {"integer division vectors", "log vectors", 6},
    {"scalar math vectors", "log vectors", 20},
};

std::optional<double> cost_of(std::string_view kind, const Costs& costs) {
  if (const auto cost = costs.find(kind); cost != costs.end()) return cost->second;
  const auto* substitute = std::ranges::find(substitutes, kind, &Substitute::kind);
  if (substitute == std::end(substitutes)) return std::nullopt;
  const std::optional<double> similar = cost_of(substitute->similar_kind, costs);
  return similar ? std::optional(*similar * substitute->factor) : std::nullopt;
}

// The normal equations of a least-squares problem.
class Equations {
 public:
  explicit Equations(std::size_t size) : products_(size, std::vector<double>(size)), sums_(size) {}

  void add(const std::vector<std::pair<std::size_t, double>>& terms, double value, double weight) {
    for (const auto& [row, amount] : terms) {
      sums_[row] += weight * amount * value;
      for (const auto& [column, other] : terms) products_[row][column] += weight * amount * other;
    }
  }

  // Coordinate descent: moves one unknown at a time to its best value that is not negative.
  void improve(std::vector<double>& unknowns) const {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t row = 0; row < unknowns.size(); ++row) {
        double shortfall = sums_[row];
        for (std::size_t column = 0; column < unknowns.size(); ++column) {
          shortfall -= products_[row][column] * unknowns[column];
        }
        unknowns[row] = std::max(0.0, unknowns[row] + shortfall / products_[row][row]);
      }
    }
  }

 private:
  std::vector<std::vector<double>> products_;
  std::vector<double> sums_;
};

}  // namespace

Costs fit_costs(std::span<const Sample> samples) {
  std::map<std::string_view, std::size_t> places;
  for (const Sample& sample : samples) {
    for (const auto& [kind, amount] : sample.work) places.emplace(kind, places.size());
  }
  std::vector<double> unknowns(places.size());
  for (int round = 0; round < rounds; ++round) {
    Equations equations(places.size());
    for (const auto& [work, measured] : samples) {
      const double milliseconds = std::max(measured, 1e-6);
      std::vector<std::pair<std::size_t, double>> terms;
      double estimate = 0;
      for (const auto& [kind, amount] : work) {
        terms.emplace_back(places.at(kind), amount);
        estimate += amount * unknowns[terms.back().first];
      }
      const double error = round == 0 ? 0 : std::abs(estimate / milliseconds - 1);
      const double trust = std::min(1.0, std::sqrt(milliseconds / well_timed_milliseconds)) *
                           usual_error / std::max(error, usual_error);
      equations.add(terms, milliseconds, trust / (milliseconds * milliseconds));
    }
    equations.improve(unknowns);
  }
  Costs costs;
  for (const auto& [kind, place] : places) costs.emplace(kind, unknowns[place]);
  return costs;
}

std::optional<double> time_for(const Work& work, const Costs& costs) {
  if (work.empty()) return std::nullopt;
  double milliseconds = 0;
  for (const auto& [kind, amount] : work) {
    const std::optional<double> cost = cost_of(kind, costs);
    if (!cost && !is_cache_miss(kind)) return std::nullopt;
    milliseconds += amount * cost.value_or(0);
  }
  return milliseconds;
}

}  // namespace netlift::latency
