#include "tools/store/scoring/json_rows.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "tensor/elements.h"
#include "tools/store/scoring/numbers.h"

namespace netlift::store {
namespace {

using Json = nlohmann::json;

void gather_numbers(const Json& value, std::span<const std::int64_t> shape, DType wanted,
                    std::vector<ExactNumber>& numbers) {
  if (!shape.empty()) {
    require(value.is_array() && std::ssize(value) == shape[0],
            "the input's inner arrays differ in length");
    for (const Json& item : value) gather_numbers(item, shape.subspan(1), wanted, numbers);
  } else if (value.is_boolean()) {
    numbers.push_back(value.get<bool>() ? 1 : 0);
  } else {
    require(value.is_number(), "the input holds a JSON ", value.type_name(),
            " where a number should be");
    // The parser has made a double of whatever has a point or an exponent.
    if (value.is_number_float() && !takes_fractions(wanted)) require_unrounded(value.get<double>());
    numbers.push_back(value.get<ExactNumber>());
  }
}

Tensor tensor_in(const Json& value, DType wanted) {
  std::vector<std::int64_t> shape;
  for (const Json* inner = &value; inner->is_array(); inner = &inner->front()) {
    require(shape.size() < Tensor::max_rank, "the input has more than ", Tensor::max_rank, " axes");
    shape.push_back(std::ssize(*inner));
    if (inner->empty()) break;
  }
  std::vector<ExactNumber> numbers;
  gather_numbers(value, shape, wanted, numbers);
  return tensor_of_numbers(numbers, shape, wanted);
}

std::string element_json(const Tensor& tensor, std::int64_t index) {
  const DType dtype = tensor.dtype();
  require(dtype != DType::complex64, "an output is complex, which JSON cannot hold");
  if (dtype == DType::boolean) return tensor.values<bool>()[index] ? "true" : "false";
  if (dtype == DType::uint64) return text(tensor.values<std::uint64_t>()[index]);
  if (!is_float(dtype)) return text(ElementReader<std::int64_t>(tensor)[index]);
  const double value = ElementReader<double>(tensor)[index];
  if (!std::isfinite(value)) return "null";
  if (dtype == DType::float64) return text(value);
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), static_cast<float>(value)).ptr};
}

void append_nested(std::string& json, const Tensor& tensor, std::span<const std::int64_t> shape,
                   std::int64_t& next) {
  if (shape.empty()) {
    json += element_json(tensor, next++);
    return;
  }
  json += '[';
  for (std::int64_t index = 0; index < shape[0]; ++index) {
    if (index > 0) json += ',';
    append_nested(json, tensor, shape.subspan(1), next);
  }
  json += ']';
}

}  // namespace

bool JsonRow::add(const Model& model, std::string_view name, std::string_view json) {
  const Json root = Json::parse(json, nullptr, false);
  require(!root.is_discarded(),
          "the input is not valid JSON, such as [0.5, 2] or {\"x\": [0.5, 2]}");
  const auto add_value = [&](std::string_view input, const Json& value) {
    if (value.is_null()) return false;
    inputs.push_back({std::string(input), tensor_in(value, dtype_of_input(model, input))});
    return true;
  };
  if (!root.is_object() || !name.empty()) return add_value(name, root);
  for (const auto& member : root.items()) {
    require(!member.key().empty(), "an input's name is empty");
    if (!add_value(member.key(), member.value())) return false;
  }
  return true;
}

std::vector<Cell> JsonRow::cells() const {
  std::vector<Cell> cells;
  for (const auto& [name, tensor] : inputs) cells.push_back(Cell::of(name, tensor));
  return cells;
}

std::string JsonRow::answer(Scorer& scorer) const {
  const Results& results = scorer.score(cells());
  const bool by_name = results.size() != 1 || inputs.empty() || !inputs[0].name.empty();
  std::string json;
  for (const auto& [name, tensor] : results) {
    if (!json.empty()) json += ',';
    if (by_name) json += Json(name).dump(-1, ' ', false, Json::error_handler_t::replace) + ':';
    std::int64_t next = 0;
    append_nested(json, tensor, scorer.shape_of(tensor), next);
  }
  return by_name ? text('{', json, '}') : json;
}

}  // namespace netlift::store
