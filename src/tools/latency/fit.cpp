#include "tools/latency/fit.h"

#include <algorithm>
#include <cmath>

namespace netlift::latency {
namespace {

// Shorter steps are timed less well, and matter less to a total.
constexpr double well_timed_milliseconds = 0.2;
// A sample that is off by more than this share counts for less in the next round.
constexpr double usual_error = 0.06;
constexpr int rounds = 4;
constexpr int sweeps = 1500;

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

  // Moves one unknown at a time to its best value that is not negative.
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
    const auto cost = costs.find(kind);
    if (cost == costs.end() && !is_cache_miss(kind)) return std::nullopt;
    if (cost != costs.end()) milliseconds += amount * cost->second;
  }
  return milliseconds;
}

}  // namespace netlift::latency
