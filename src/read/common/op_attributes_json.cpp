#include <nlohmann/json.hpp>

#include "read/common/op_attributes.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

// A longer attribute holds data, such as the weights in a Caffe2 fill op.
constexpr std::int64_t most_shown = 256;

nlohmann::json element_of(const Tensor& numbers, std::int64_t index) {
  if (is_float(numbers.dtype())) return ElementReader<double>(numbers)[index];
  const std::int64_t value = ElementReader<std::int64_t>(numbers)[index];
  return numbers.dtype() == DType::boolean ? nlohmann::json(value != 0) : nlohmann::json(value);
}

nlohmann::json json_of(const Tensor& numbers) {
  if (numbers.rank() == 0) return element_of(numbers, 0);
  nlohmann::json list = nlohmann::json::array();
  for (std::int64_t index = 0; index < numbers.size(); ++index) {
    list.push_back(element_of(numbers, index));
  }
  return list;
}

}  // namespace

std::string attributes_json(const OpAttributeMap& attributes) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [name, attribute] : attributes) {
    const auto* numbers = std::get_if<Tensor>(&attribute);
    const auto* text = std::get_if<std::string>(&attribute);
    if (numbers != nullptr && numbers->size() <= most_shown) object[name] = json_of(*numbers);
    if (text != nullptr && std::ssize(*text) <= most_shown) object[name] = *text;
  }
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace netlift
