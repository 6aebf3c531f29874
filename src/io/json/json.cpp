#include "io/json/json.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/blame.h"
#include "io/decoder.h"
#include "tensor/elements.h"

namespace netlift::io {
namespace {

using Json = nlohmann::json;

std::string label_in(const Json& entry, const std::string& key) {
  // Keras's imagenet_class_index.json has a WordNet id before each name.
  const Json& label = entry.is_array() && !entry.empty() ? entry.back() : entry;
  if (label.is_number()) return label.dump();
  require(label.is_string(), "class ", key, " has a JSON ", label.type_name(), " for a name");
  return label.get<std::string>();
}

std::pair<std::uint64_t, std::string> class_in(const std::string& key, const Json& entry) {
  if (entry.is_number_unsigned()) return {entry.get<std::uint64_t>(), key};
  std::uint64_t index = 0;
  const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), index);
  require(error == std::errc() && end == key.data() + key.size(), "the entry \"", key,
          "\" has no class index as its key or its value");
  return {index, label_in(entry, key)};
}

Json parsed(std::string_view content, std::string_view subject) {
  try {
    return Json::parse(content);
  } catch (const Json::exception& error) {
    require(content.find('\0') == content.npos && is_utf8(content), subject, " not UTF-8",
            encoding_advice);
    const std::string_view cause = error.what();  // It starts with the library's own code.
    fail(subject, " not valid JSON:", cause.substr(cause.find(']') + 1));
  }
}

// Lists the numbers under `item`, which stands at `place` in an array of `shape`.
void collect(const Json& item, const std::vector<std::int64_t>& shape,
             std::vector<std::int64_t>& place, std::vector<const Json*>& numbers) {
  if (place.size() == shape.size()) {
    require(item.is_number() || item.is_boolean(), "the item at ", place, " is a JSON ",
            item.type_name(), ", not a number");
    numbers.push_back(&item);
    return;
  }
  require(item.is_array() && std::ssize(item) == shape[place.size()], "the item at ", place,
          " is not a list of ", shape[place.size()], ", as the first one is");
  place.push_back(0);
  for (const Json& inner : item) {
    collect(inner, shape, place, numbers);
    ++place.back();
  }
  place.pop_back();
}

// A number that is written as "1.0" is whole too, unless it is so large that it may be rounded.
template <class Integer>
bool fits_integer(const Json* item) {
  if (item->is_number_unsigned()) return std::in_range<Integer>(item->get<std::uint64_t>());
  if (item->is_number_integer()) return std::in_range<Integer>(item->get<std::int64_t>());
  if (item->is_boolean()) return true;
  const auto value = item->get<double>();
  return value == std::trunc(value) && std::abs(value) < 0x1p53 &&
         value >= std::numeric_limits<Integer>::min();
}

DType dtype_holding(const std::vector<const Json*>& numbers) {
  if (std::ranges::all_of(numbers, &Json::is_boolean)) return DType::boolean;
  const auto is_past_float64 = [](const Json* item) {
    return item->is_number_integer() && std::abs(item->get<double>()) >= 0x1p53;
  };
  if (std::ranges::any_of(numbers, &Json::is_number_float) &&
      std::ranges::none_of(numbers, is_past_float64)) {
    return DType::float64;
  }
  if (std::ranges::all_of(numbers, fits_integer<std::int64_t>)) return DType::int64;
  return std::ranges::all_of(numbers, fits_integer<std::uint64_t>) ? DType::uint64 : DType::float64;
}

template <class Wide>
void write_numbers(const std::vector<const Json*>& numbers, Tensor& array) {
  const Writer<Wide> target(array);
  for (std::int64_t index = 0; const Json* item : numbers) {
    target.set(index++, item->is_boolean() ? item->get<bool>() : item->get<Wide>());
  }
}

Tensor array_of(const Json& root) {
  std::vector<std::int64_t> shape;
  for (const Json* item = &root; item->is_array(); item = &item->front()) {
    require(shape.size() < Tensor::max_rank, "an array has at most ", Tensor::max_rank, " axes");
    shape.push_back(std::ssize(*item));
    if (item->empty()) break;
  }
  std::vector<std::int64_t> place;
  std::vector<const Json*> numbers;
  collect(root, shape, place, numbers);

  Tensor array = Tensor::uninitialized(dtype_holding(numbers), shape);
  switch (array.dtype()) {
    case DType::float64: write_numbers<double>(numbers, array); break;
    case DType::uint64: write_numbers<std::uint64_t>(numbers, array); break;
    default: write_numbers<std::int64_t>(numbers, array);
  }
  return array;
}

}  // namespace

std::vector<NamedTensor> parse_json_arrays(std::string_view content) {
  const Json root = parsed(content, "this is");
  if (!root.is_object()) return {{"", array_of(root)}};
  require(!root.empty(), "the JSON object holds no arrays");
  std::vector<NamedTensor> arrays;
  for (const auto& item : root.items()) {
    require(!item.key().empty(), "an array's name is empty");
    arrays.push_back({item.key(), blaming(text("array \"", item.key(), "\""),
                                          [&] { return array_of(item.value()); })});
  }
  return arrays;
}

bool is_utf8(std::string_view text) try {
  return !Json(text).dump().empty();
} catch (const Json::type_error&) {
  return false;
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', true, Json::error_handler_t::replace);
}

bool is_json_collection(std::string_view content) {
  return Json::parse(content, nullptr, false).is_structured();
}

std::vector<std::string> parse_json_labels(std::string_view content) {
  const Json root = parsed(content, "the labels are");
  require(root.is_structured(), "the labels are a JSON ", root.type_name(),
          ", not a list or object");
  std::vector<std::string> labels;
  if (root.is_array()) {
    for (const Json& entry : root) labels.push_back(label_in(entry, text(labels.size())));
    return labels;
  }
  std::map<std::uint64_t, std::string> by_index;
  for (const auto& item : root.items()) {
    const auto [place, is_new] = by_index.insert(class_in(item.key(), item.value()));
    require(is_new, "class ", place->first, " has two names");
  }
  for (const auto& [index, label] : by_index) {
    require(index == labels.size(), "class ", labels.size(), " has no name; classes count from 0");
    labels.push_back(label);
  }
  return labels;
}

}  // namespace netlift::io
