#include "tools/store/scoring/json_row.h"

#include <utility>

#include "base/fail.h"
#include "io/json/reader.h"
#include "io/json/writer.h"

namespace netlift::store {

bool JsonRow::add(std::string_view name, std::string_view json) {
  auto arrays = io::parse_json_row(
      json, [&](std::string_view member) { return scorer_.columns().ignores(member); });
  if (!arrays) return false;
  if (name.empty()) {
    inputs_ = *std::move(arrays);
    return true;
  }
  require(arrays->size() == 1 && arrays->front().name.empty(), "the input \"", name,
          "\" is a JSON object where a number should be");
  add(name, arrays->front().tensor);
  return true;
}

void JsonRow::add(std::string_view name, const Tensor& tensor) {
  inputs_.push_back({std::string(name), tensor});
}

const Results& JsonRow::score() {
  scorer_.columns().join(inputs_);
  std::vector<InputView> row;
  for (const auto& [name, tensor] : inputs_) row.push_back(InputView::of(name, tensor));
  return scorer_.score(row);
}

std::string JsonRow::answer() {
  const Results& results = score();
  const auto json_of = [&](const Tensor& result) {
    return io::Json::tensor(result, scorer_.answer_shape(result), io::JsonStyle::compact);
  };
  const bool has_names = inputs_.empty() || !inputs_[0].name.empty();
  if (results.size() == 1 && !has_names) return json_of(results[0]).str();
  io::Json::Members outputs;
  for (const auto& [name, tensor] : results) outputs.emplace_back(name, json_of(tensor));
  return io::Json::object(outputs, io::JsonStyle::compact).str();
}

}  // namespace netlift::store
