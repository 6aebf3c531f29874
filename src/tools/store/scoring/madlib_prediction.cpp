#include "tools/store/scoring/madlib_prediction.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "tensor/class_scores.h"

namespace netlift::store {
namespace {

using Labels = MadlibPrediction::Labels;

template <class Value>
std::optional<Value> setting(const nlohmann::json& settings, const char* key) {
  const auto found = settings.find(key);
  if (found == settings.end() || found->is_null()) return std::nullopt;
  return found->get<Value>();
}

Tensor divided(const InputView& array, double divisor) {
  Tensor tensor = Tensor::uninitialized(DType::float32, {array.shape.begin(), array.shape.end()});
  std::ranges::copy_n(static_cast<const std::byte*>(array.elements), std::ssize(tensor.bytes()),
                      tensor.bytes().begin());
  for (float& value : tensor.values<float>()) value = static_cast<float>(value / divisor);
  return tensor;
}

// An SQL array is rectangular, so the list of an output with fewer classes ends in NULLs.
void require_labels_for(const std::string& name, const Labels& labels, std::int64_t count) {
  const auto is_null = [](const std::optional<std::string>& label) { return !label; };
  require(labels.empty() || (std::ssize(labels) >= count &&
                             std::all_of(labels.begin() + count, labels.end(), is_null)),
          "there are ", labels.size(), " class values for ", name, ", but the model gives ", count,
          " scores");
}

}  // namespace

MadlibPrediction MadlibPrediction::parse(std::string_view json) {
  const auto settings = nlohmann::json::parse(json);
  MadlibPrediction parsed{settings.at("table"),
                          setting<std::int64_t>(settings, "id"),
                          setting<double>(settings, "normalizing_const").value_or(1),
                          setting<std::int64_t>(settings, "top"),
                          setting<double>(settings, "threshold"),
                          setting<std::int64_t>(settings, "dependent_count").value_or(1),
                          setting<std::vector<std::string>>(settings, "class_names")
                              .value_or(std::vector<std::string>())};
  require(parsed.top.value_or(1) > 0, "a whole number as pred_type must be above 0");
  if (!settings.contains("class_values")) return parsed;
  for (const auto& list : settings.at("class_values")) {
    Labels& labels = parsed.class_values.emplace_back();
    for (const auto& label : list) {
      labels.push_back(label.is_null() ? std::nullopt : std::optional(label.get<std::string>()));
    }
    // MADlib writes a lone NULL for targets that were one-hot already.
    if (labels == Labels(1)) labels.clear();
  }
  return parsed;
}

void MadlibPrediction::check(const Model& model, std::size_t columns) const {
  require(columns == model.inputs().size(), "independent_varname must name a column for each of ",
          "the model's inputs, which are ", model.inputs().size(), ", and it names ", columns);
  const std::int64_t outputs = std::ssize(model.outputs());
  const auto require_each = [&](std::int64_t count, const char* what) {
    require(count == outputs, "the model has ", outputs, outputs == 1 ? " output" : " outputs",
            " but ", what, " is for ", count);
  };
  if (dependent_count != 1) require_each(dependent_count, "dependent_count");
  if (!class_names.empty()) require_each(std::ssize(class_names), "its summary table");
  if (!class_values.empty()) require_each(std::ssize(class_values), "class_values");
}

std::vector<MadlibPrediction::Class> MadlibPrediction::classes(
    Scorer& scorer, std::span<const InputView> row) const {
  const std::size_t outputs = scorer.model().outputs().size();
  const auto name_of = [&](std::size_t output) {
    if (!class_names.empty()) return class_names.at(output);
    return outputs == 1 ? text("dependent_var") : text("dependent_var_", output);
  };
  std::vector<Class> kept;
  if (row.empty()) {
    for (std::size_t output = 0; output < outputs; ++output) kept.push_back({name_of(output)});
    return kept;
  }

  std::vector<Tensor> scaled;
  std::vector<InputView> inputs;
  for (const InputView& array : row) {
    inputs.push_back(normalizing_const == 1 ? array
                                            : InputView::of({}, scaled.emplace_back(divided(
                                                                    array, normalizing_const))));
  }
  const Results& results = scorer.score(inputs);
  require(scorer.added_batch_axis(), "each row must hold one example, with no batch axis");
  const Labels numbered;
  for (std::size_t output = 0; output < outputs; ++output) {
    const std::string name = name_of(output);
    const Labels& labels = class_values.empty() ? numbered : class_values.at(output);
    const Tensor scores = results[output].cast(DType::float64).reshaped({results[output].size()});
    require_labels_for(name, labels, scores.size());
    int rank = 0;
    for (const auto [index, score] : best_classes(scores, 0, top.value_or(scores.size()))) {
      ++rank;
      if (threshold && score <= *threshold) break;
      kept.push_back({name, labels.empty() ? text(index) : labels[index], score, rank});
    }
  }
  return kept;
}

}  // namespace netlift::store
