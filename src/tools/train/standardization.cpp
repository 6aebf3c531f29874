#include "tools/train/standardization.h"

#include <cmath>
#include <numeric>

#include "backends/cpu/kernels/elementwise.h"

namespace netlift::train {

Standardization Standardization::of(const Tensor& values, std::span<const std::int64_t> examples,
                                    std::int64_t columns, bool shares_deviation) {
  const float* const data = values.values<float>().data();
  const std::int64_t example_size = values.size() / values.shape()[0];
  const std::int64_t rows = std::ssize(examples) * (example_size / columns);
  const auto column_means = [&](const auto& term) {
    std::vector<double> sums(columns);
    for (const std::int64_t example : examples) {
      const float* const end = data + (example + 1) * example_size;
      for (const float* row = end - example_size; row != end; row += columns) {
        for (std::int64_t at = 0; at < columns; ++at) sums[at] += term(row[at], at);
      }
    }
    for (double& sum : sums) sum /= static_cast<double>(rows);
    return sums;
  };

  const std::vector<double> means = column_means([](double x, std::int64_t) { return x; });
  Standardization scaling{{means.begin(), means.end()}};
  std::vector<double> variances = column_means(
      [&](double x, std::int64_t at) { return (x - scaling.means[at]) * (x - scaling.means[at]); });
  if (shares_deviation) {
    const double total = std::accumulate(variances.begin(), variances.end(), 0.0);
    variances.assign(columns, total / static_cast<double>(columns));
  }
  for (const double variance : variances) {
    const auto deviation = static_cast<float>(std::sqrt(variance));
    scaling.deviations.push_back(std::isnormal(deviation) ? deviation : 1);
  }
  return scaling;
}

void Standardization::apply(float* values, std::int64_t size) const {
  const std::int64_t columns = std::ssize(means);
  for (float* row = values; columns > 0 && row != values + size; row += columns) {
    kernels::apply(BinaryFunction::subtract, row, means.data(), row, columns);
    kernels::apply(BinaryFunction::divide, row, deviations.data(), row, columns);
  }
}

}  // namespace netlift::train
