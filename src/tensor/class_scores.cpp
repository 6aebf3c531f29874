#include "tensor/class_scores.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "tensor/elements.h"

namespace netlift {

std::int64_t class_count(const Tensor& scores) {
  if (!is_float(scores.dtype()) || scores.rank() == 0 || scores.size() == 0) return 0;
  const auto& shape = scores.shape();
  // A convolutional classifier that is channels-first ends in [batch, classes, 1, 1].
  return shape.size() == 4 && shape[2] == 1 && shape[3] == 1 ? shape[1] : shape.back();
}

bool are_probabilities(const Tensor& scores) {
  const std::int64_t classes = class_count(scores);
  if (classes < 2) return false;
  const ElementReader<double> values(scores);
  for (std::int64_t first = 0; first < scores.size(); first += classes) {
    double sum = 0;
    for (std::int64_t index = first; index < first + classes; ++index) {
      if (!(values[index] >= 0)) return false;
      sum += values[index];
    }
    // Loose enough for float16.
    if (std::abs(sum - 1) > 5e-3) return false;
  }
  return true;
}

Tensor as_two_classes(const Tensor& scores) {
  if (class_count(scores) != 1) return {};
  Tensor both(DType::float64, {scores.size(), 2});
  const ElementReader<double> second(scores);
  for (std::int64_t row = 0; row < scores.size(); ++row) {
    both.values<double>()[2 * row] = 1 - second[row];
    both.values<double>()[2 * row + 1] = second[row];
  }
  return are_probabilities(both) ? both : Tensor();
}

std::vector<ScoredClass> best_classes(const Tensor& scores, std::int64_t row, std::int64_t count) {
  const std::int64_t classes = class_count(scores);
  const ElementReader<double> values(scores);
  std::vector<ScoredClass> ranked(classes);
  for (std::int64_t index = 0; index < classes; ++index) {
    ranked[index] = {index, values[row * classes + index]};
  }
  count = std::min(count, classes);
  std::ranges::partial_sort(ranked, ranked.begin() + count, {}, [](const ScoredClass& one) {
    const bool is_number = !std::isnan(one.score);
    return std::tuple(is_number, is_number ? -one.score : 0, one.index);
  });
  ranked.resize(count);
  return ranked;
}

}  // namespace netlift
