#include "tools/train/examples.h"

#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "tensor/elements.h"

namespace netlift::train {
namespace {

std::int64_t example_at(const Tensor& tensor, std::int64_t index) {
  return index / (tensor.size() / tensor.shape()[0]);
}

Tensor finite_floats(const Tensor& given, std::string_view noun) {
  Tensor floats = given.dtype() == DType::float32 ? given : given.cast(DType::float32);
  const std::span<const float> values = floats.values<float>();
  const auto bad = std::ranges::find_if(values, [](float x) { return !std::isfinite(x); });
  if (bad == values.end()) return floats;
  const std::int64_t index = bad - values.begin();
  fail("example ", example_at(floats, index), " has a ", noun, " of ",
       ElementReader<double>(given)[index], ", which is not a finite float32");
}

Tensor class_numbers(const Tensor& given, std::int64_t classes) {
  const ElementReader<double> values(given);
  for (std::int64_t index = 0; index < given.size(); ++index) {
    const double value = values[index];
    if (value >= 0 && value < static_cast<double>(classes) && value == std::floor(value)) continue;
    fail("example ", example_at(given, index), " has the class ", value,
         ", but the classes are the whole numbers from 0 to ", classes - 1);
  }
  return given.cast(DType::int64);
}

void require_probabilities(const Tensor& targets) {
  const std::span<const float> values = targets.values<float>();
  const auto bad = std::ranges::find_if(values, [](float x) { return x < 0 || x > 1; });
  if (bad == values.end()) return;
  fail("example ", example_at(targets, bad - values.begin()), " has a target of ", *bad,
       ", but cross-entropy takes probabilities from 0 to 1");
}

void require_distributions(const Tensor& targets, std::int64_t classes) {
  const float* const values = targets.values<float>().data();
  for (std::int64_t first = 0; first < targets.size(); first += classes) {
    const double sum = std::accumulate(values + first, values + first + classes, 0.0);
    require(std::abs(sum - 1) < 1e-2, "the targets of example ", example_at(targets, first),
            " add up to ", sum, ", but those of a softmax add up to 1");
  }
}

}  // namespace

Examples::Examples(const Tensor& given_features, const Tensor& given_targets, const Sizes& output,
                   Objective objective) {
  require(bool(given_targets), "the targets are no tensor");
  require(given_features.size() > 0, "there are no examples: the features are ",
          given_features.shape());
  require(given_features.dtype() != DType::complex64 && given_targets.dtype() != DType::complex64,
          "features and targets cannot be complex");
  features = finite_floats(given_features, "feature");

  const std::int64_t outputs = output.back();
  const Sizes rows(output.begin(), output.end() - 1);
  Sizes column = rows;
  column.push_back(1);
  const Sizes& shape = given_targets.shape();
  const bool has_one_a_row = shape == rows || shape == column;
  const bool takes_classes = objective == Objective::softmax;
  if (takes_classes && has_one_a_row) {
    targets = class_numbers(given_targets, outputs);
    return;
  }
  require(shape == output || (has_one_a_row && outputs == 1), "the targets are ", shape,
          " but must be ", output, takes_classes ? text(", or ", rows, " classes") : "");
  targets = finite_floats(given_targets, "target");
  if (objective != Objective::squared_error) require_probabilities(targets);
  if (takes_classes) require_distributions(targets, outputs);
}

}  // namespace netlift::train
