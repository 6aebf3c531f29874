#include "tools/store/scoring/named_columns.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "pipeline/common/metadata.h"
#include "tensor/elements.h"

namespace netlift::store {

NamedColumns::NamedColumns(const Model& model) : names_(pipeline::stored_columns(model).names) {
  if (model.inputs().size() != 1) names_.clear();
  if (names_.empty()) return;
  input_ = model.inputs()[0].name;
  for (std::int64_t position = 0; const std::string& name : names_) {
    positions_.emplace(lower_case(name), position);
    positions_[name] = position++;
  }
}

std::int64_t NamedColumns::position_of(std::string_view name) const {
  auto found = positions_.find(name);
  if (found == positions_.end()) found = positions_.find(lower_case(name));
  return found == positions_.end() ? -1 : found->second;
}

bool NamedColumns::ignores(std::string_view name) const {
  return !names_.empty() && name != input_ && position_of(name) < 0;
}

void NamedColumns::join(std::vector<NamedTensor>& row) const {
  // A column may have the input's name, and is then told from the input by holding one number.
  const auto is_whole_input = [&](const NamedTensor& value) {
    return value.name.empty() ||
           (value.name == input_ && (position_of(input_) < 0 || value.tensor.size() != 1));
  };
  if (names_.empty() || std::ranges::any_of(row, is_whole_input)) return;

  // JSON has no NaN and SQLite turns it into NULL, so it can mark the columns not yet given.
  Tensor example = filled(DType::float64, {std::ssize(names_)}, NAN);
  const std::span<double> values = example.values<double>();
  for (const auto& [name, tensor] : row) {
    const std::int64_t position = position_of(name);
    if (position < 0) fail("there is no column named \"", name, "\"", suggestion(name, names_));
    double& value = values[position];
    require(std::isnan(value), "the column \"", name, "\" was given twice");
    require(tensor.size() == 1, "the column \"", name, "\" must be one number");
    value = ElementReader<double>(tensor)[0];
  }
  for (std::size_t position = 0; position < names_.size(); ++position) {
    if (!std::isnan(values[position])) continue;
    fail("nothing was given for the column \"", names_[position],
         "\"; the model takes the columns ", quoted_list(names_),
         ", or their values as the input \"", input_, '"');
  }
  row = {{input_, example}};
}

}  // namespace netlift::store
