#include "tools/view/statistics.h"

#include <algorithm>
#include <cmath>

#include "tensor/elements.h"

namespace netlift::viewer {

Statistics statistics_of(const Tensor& values) {
  const ElementReader<double> reader(values);
  const auto for_each_finite = [&](const auto& visit) {
    for (std::int64_t index = 0, size = values.size(); index < size; ++index) {
      if (const double value = reader[index]; std::isfinite(value)) visit(value);
    }
  };
  Statistics result{.least = HUGE_VAL, .most = -HUGE_VAL};
  std::int64_t count = 0;
  double sum = 0;
  for_each_finite([&](double value) {
    result.least = std::min(result.least, value);
    result.most = std::max(result.most, value);
    result.zeros += value == 0 ? 1 : 0;
    sum += value;
    ++count;
  });
  result.not_finite = values.size() - count;
  if (count == 0) return {.not_finite = result.not_finite};

  result.mean = sum / count;
  const int bins = std::ssize(result.histogram);
  const double span = result.most - result.least;
  double squares = 0;
  for_each_finite([&](double value) {
    squares += (value - result.mean) * (value - result.mean);
    // The share is NaN if all values are equal, or too far apart for a double.
    const double share = (value - result.least) / span;
    ++result.histogram[share < 1 ? static_cast<int>(share * bins) : bins - 1];
  });
  result.deviation = std::sqrt(squares / count);
  return result;
}

}  // namespace netlift::viewer
