#include "store/scoring/json_rows.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tensor/elements.h"
#include "tensor/fail.h"

namespace netlift::store {
namespace {

using Json = nlohmann::json;

void gather_numbers(const Json& value, std::span<const std::int64_t> shape,
                    std::vector<const Json*>& numbers) {
  if (shape.empty()) {
    require(value.is_number() || value.is_boolean(), "the input holds a JSON ", value.type_name(),
            " where a number should be");
    return numbers.push_back(&value);
  }
  require(value.is_array() && std::ssize(value) == shape[0],
          "the input's inner arrays differ in length");
  for (const Json& item : value) gather_numbers(item, shape.subspan(1), numbers);
}

bool takes_floats(const Model& model, std::string_view name) {
  const std::vector<TensorInfo>& inputs = model.inputs();
  const auto input =
      name.empty() ? inputs.begin() : std::ranges::find(inputs, name, &TensorInfo::name);
  return input != inputs.end() && is_float(input->dtype);
}

// The session converts it to the input's dtype, or refuses to. Large ids must not pass through a
// double on the way.
Tensor tensor_in(const Json& value, bool as_floats) {
  std::vector<std::int64_t> shape;
  for (const Json* inner = &value; inner->is_array(); inner = &inner->front()) {
    require(shape.size() < Tensor::max_rank, "the input has more than ", Tensor::max_rank, " axes");
    shape.push_back(std::ssize(*inner));
    if (inner->empty()) break;
  }
  std::vector<const Json*> numbers;
  gather_numbers(value, shape, numbers);
  const auto is_int64 = [](const Json* number) {
    return number->is_number_unsigned() ? std::in_range<std::int64_t>(number->get<std::uint64_t>())
                                        : !number->is_number_float();
  };
  const auto filled_with = [&]<class Number>(Number) {
    Tensor tensor = Tensor::uninitialized(dtype_of<Number>(), shape);
    std::ranges::transform(numbers, tensor.values<Number>().begin(), [](const Json* number) {
      return number->is_boolean() ? Number(number->get<bool>()) : number->get<Number>();
    });
    return tensor;
  };
  return !as_floats && std::ranges::all_of(numbers, is_int64) ? filled_with(std::int64_t{})
                                                              : filled_with(double{});
}

std::string element_json(const Tensor& tensor, std::int64_t index) {
  const DType dtype = tensor.dtype();
  require(dtype != DType::complex64, "an output is complex, which JSON cannot hold");
  if (dtype == DType::boolean) return tensor.values<bool>()[index] ? "true" : "false";
  if (dtype == DType::uint64) return text(tensor.values<std::uint64_t>()[index]);
  if (!is_float(dtype)) return text(Reader<std::int64_t>(tensor)[index]);
  const double value = Reader<double>(tensor)[index];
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
    inputs.push_back({std::string(input), tensor_in(value, takes_floats(model, input))});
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
